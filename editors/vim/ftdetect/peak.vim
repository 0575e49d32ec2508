" Vim may know the suffix as that of another language, so this sets the type outright.
autocmd BufRead,BufNewFile *.pk set filetype=peak
