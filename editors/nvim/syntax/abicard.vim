if exists('b:current_syntax')
  finish
endif

syntax match abicardName /`[^`]\+`/
syntax match abicardTitle /^.* · .*$/ contains=abicardName
syntax match abicardHeader /^\s*\%(offset\|size\|parameter\)  .*$/
syntax match abicardPadding /^.*(padding).*$/

highlight default link abicardName Identifier
highlight default link abicardTitle Title
highlight default link abicardHeader Comment
highlight default link abicardPadding DiagnosticWarn

let b:current_syntax = 'abicard'
