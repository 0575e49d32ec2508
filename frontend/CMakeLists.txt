peak_component(frontend SUBFOLDERS builtins routines USES grammar ir passes stdlib)
