" Vim syntax file for Peak, a language of tiled compute kernels.

if exists("b:current_syntax")
  finish
endif

syntax keyword peakKeyword budget const cost dce extern fn grid import in inout kernel let mesh
syntax keyword peakKeyword out param pipeline program require scratch size tune type var view
syntax keyword peakKeyword workspace
syntax keyword peakControl else for if return unroll while
syntax keyword peakType bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 int float sem
syntax keyword peakType dma_sem
syntax keyword peakConstant true false inf nan verifying

" These are keywords only where they stand in a clause.
syntax match peakClause "\v<(at|buffers|keep|offset|pad)\ze\s*\("
syntax match peakClause "\v<block\ze\s*\["
syntax match peakClause "\v<(core|seq)\ze\s+\w+\s*\<"
syntax match peakClause "\v([[:alnum:]_)\]]\s)@2<=(query|step)\ze\s+[[:alnum:]_(]"
syntax match peakSpace "\v\@(vmem|smem|cmem|hbm|any)>"

" A declaration may shadow a builtin, so only calls count.
syntax match peakBuiltin "\v(\w\.)@2<!<(abs|all|any|argmax|argmin|assert|assume)\ze\s*\("
syntax match peakBuiltin "\v(\w\.)@2<!<(barrier_sem|batch|bitcast|bits|broadcast|cdiv|ceil)\ze\s*\("
syntax match peakBuiltin "\v(\w\.)@2<!<(choose|clamp|concat|copy|cos|cumsum|delay|device)\ze\s*\("
syntax match peakBuiltin "\v(\w\.)@2<!<(device_id|dim|dot|dtype|erf|exp|exp2|expm1|extent)\ze\s*\("
syntax match peakBuiltin "\v(\w\.)@2<!<(first|flip|floor|full|gather|highest|iota|isnan)\ze\s*\("
syntax match peakBuiltin "\v(\w\.)@2<!<(last|log|log1p|log2|lowest|max|min|pow|pretend)\ze\s*\("
syntax match peakBuiltin "\v(\w\.)@2<!<(print|prng_bits|prng_seed|prod|rank|remote_copy)\ze\s*\("
syntax match peakBuiltin "\v(\w\.)@2<!<(repeat|reshape|roll|round|rsqrt|sem_read|sigmoid)\ze\s*\("
syntax match peakBuiltin "\v(\w\.)@2<!<(signal|sin|sqrt|start|sum|sync_copy|tanh|transpose)\ze\s*\("
syntax match peakBuiltin "\v(\w\.)@2<!<(wait|wait_recv|wait_send|where|zeros)\ze\s*\("

syntax match peakNumber "\v<(0[xX]\x+(_\x+)*|\d+(_\d+)*)([KMG]iB)?>"
syntax match peakFloat "\v<\d[0-9_]*(\.\d[0-9_]*([eE][+-]?\d+)?|[eE][+-]?\d+)>"
syntax match peakEscape contained +\\["\\n]+
syntax region peakString start=+"+ end=+"\|$+ contains=peakEscape,@Spell
syntax match peakComment "//.*" contains=@Spell
syntax region peakComment start="/\*" end="\*/" contains=@Spell
syntax sync ccomment peakComment

highlight default link peakKeyword Keyword
highlight default link peakControl Statement
highlight default link peakClause Keyword
highlight default link peakType Type
highlight default link peakSpace StorageClass
highlight default link peakConstant Constant
highlight default link peakBuiltin Function
highlight default link peakNumber Number
highlight default link peakFloat Float
highlight default link peakEscape SpecialChar
highlight default link peakString String
highlight default link peakComment Comment

let b:current_syntax = "peak"
