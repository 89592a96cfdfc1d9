// The names of LDC's own module. They take part in symbols, so they must match it exactly.
module ldc.dcompute;

enum AddrSpace : uint { Private, Global, Shared, Constant, Generic }
enum CompileFor : int { deviceOnly, hostAndDevice }
enum ReflectTarget : uint { Host, OpenCL, CUDA }

void kernel();

struct Pointer(AddrSpace space, T) { T* ptr; }
alias PrivatePointer(T) = Pointer!(AddrSpace.Private, T);
alias GlobalPointer(T) = Pointer!(AddrSpace.Global, T);
alias SharedPointer(T) = Pointer!(AddrSpace.Shared, T);
alias ConstantPointer(T) = Pointer!(AddrSpace.Constant, immutable(T));
alias GenericPointer(T) = Pointer!(AddrSpace.Generic, T);

struct Variable(AddrSpace space, T) { T val; }
alias Global(T) = Variable!(AddrSpace.Global, T);
alias Shared(T) = shared(Variable!(AddrSpace.Shared, T));
alias Constant(T) = immutable(Variable!(AddrSpace.Constant, T));
