- id: abi-lsp
  name: abi-lsp
  description: Checks how the arguments of GPU kernels and device functions are passed.
  entry: abi-lsp check
  language: python
  files: \.(hip|cu|cuh|cl|clcpp|c|cc|cpp|cxx|h|hh|hpp|hxx|inl|rs|d|py)$
  require_serial: true
