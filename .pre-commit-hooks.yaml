- id: abi-lsp
  name: abi-lsp
  description: Checks how the arguments of GPU kernels and device functions are passed.
  entry: abi-lsp check
  language: python
  files: \.(hip|cu|cuh|cl|clcpp|clh|ocl|opencl|c|cc|cpp|cxx|c\+\+|h|hh|hpp|hxx|h\+\+|inl|inc|ipp|tpp|icc|tcc|rs|d|di|py)$
  require_serial: true
