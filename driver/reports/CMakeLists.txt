peak_embed(style peak_report_style report.css)
peak_component(reports USES tpu GENERATED ${style})
