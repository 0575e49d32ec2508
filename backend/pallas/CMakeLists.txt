peak_embed(helpers peak_pallas_helpers helpers.py)
peak_component(pallas SUBFOLDERS adapt code python USES affine passes tpu GENERATED ${helpers})
