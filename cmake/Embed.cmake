# Writes OUTPUT, a C file that defines SYMBOL as the bytes of INPUT (with a zero after them), and
# SYMBOL_size as their count.

file(READ ${INPUT} hex HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
file(WRITE ${OUTPUT} "#include <stddef.h>
_Alignas(16) const unsigned char ${SYMBOL}[] = {${bytes}0};
const size_t ${SYMBOL}_size = sizeof ${SYMBOL} - 1;
")
