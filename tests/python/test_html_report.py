"""Opens the HTML cost report in headless Chromium, at a phone's width and a desktop's."""

import html
import json
import re
import shutil
import subprocess

import pytest

SOURCE = """// </table><img src=x onerror="document.title='in'"> &amp; a_remark_that_stays_text
kernel a_kernel_with_a_name_that_is_much_too_long_for_a_narrow_screen_to_hold {
  size M;
  grid i < cdiv(M, 128);
  in  x: f32[M, 256] block[128, 256] at(i, 0);
  in  w: f32[256, 256];
  out y: f32[M, 256] block[128, 256] at(i, 0);

  y = tanh(dot(x, w)) + 0.000000000000000000001 * x + 0.000000000000000000002 * x * x;
}

program two_layers {
  size M;
  in x: f32[M, 256];  in w: f32[256, 256];
  out y: f32[M, 256];

  let h = a_kernel_with_a_name_that_is_much_too_long_for_a_narrow_screen_to_hold(x, w);
  y = a_kernel_with_a_name_that_is_much_too_long_for_a_narrow_screen_to_hold(h @vmem, w);
}
"""

# Runs in a page that holds the report in a frame of each width, and prints what it finds.
INSPECTOR = """
onload = () => {
  const found = {};
  for (const frame of document.querySelectorAll("iframe")) {
    const page = frame.contentDocument, section = page.querySelector("section:last-of-type");
    const box = (selector) => section.querySelector(selector).getBoundingClientRect();
    const plot = box("svg"), point = box("circle.entry");
    found[frame.width] = {
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      plot_width: plot.width,
      plot_beside_figures: plot.left > box(".facts").right,
      point_in_plot: point.left >= plot.left && point.right <= plot.right &&
                     point.top >= plot.top && point.bottom <= plot.bottom,
      buffers: [...section.querySelectorAll(".map span")].filter(s => s.offsetWidth > 0).length,
      calls: section.querySelectorAll(".calls tr:not(.head)").length,
      costly: [...section.querySelectorAll(".costly .code")].map(cell => cell.textContent),
      foreign: page.querySelectorAll("img, script, link, b").length,
      text: page.body.textContent,
    };
  }
  document.body.textContent = JSON.stringify(found);
};
"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_fits_its_screen_and_keeps_source_as_text(pkc, tmp_path):
    source = tmp_path / "<b>bold.pk"
    source.write_text(SOURCE)
    report = pkc("cost", source, "--target", "tpu-v5e", "--at", "M=4096", "--format", "html").stdout
    frames = "".join(
        f'<iframe width="{width}" height="800" srcdoc="{html.escape(report)}"></iframe>'
        for width in (360, 1280)
    )
    page = tmp_path / "frames.html"
    page.write_text(f"<!DOCTYPE html><script>{INSPECTOR}</script><body>{frames}</body>")
    browser = [
        "chromium",
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-background-networking",
        f"--user-data-dir={tmp_path / 'profile'}",
    ]
    dom = subprocess.run(
        [*browser, "--dump-dom", page.as_uri()],
        capture_output=True,
        text=True,
        check=True,
        timeout=120,
    ).stdout
    found = json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.DOTALL).group(1)))

    for width, seen in found.items():
        assert seen["overflow"] == 0, width
        assert seen["plot_width"] > 250 and seen["point_in_plot"], width
        assert seen["buffers"] == 4 and seen["calls"] == 2, width
        assert seen["costly"] == [line for line in SOURCE.splitlines() if "tanh" in line]
        assert seen["foreign"] == 0
        assert SOURCE.splitlines()[0] in seen["text"] and "<b>bold.pk" in seen["text"]
    assert found["1280"]["plot_beside_figures"] and not found["360"]["plot_beside_figures"]
