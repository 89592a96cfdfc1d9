@compute(CompileFor.deviceOnly) module bodies;
import ldc.dcompute;

struct Body {
  bool fixed;
  double mass;
  float drag;
}

@kernel() void integrate(GlobalPointer!float output, bool wrap, Body item, int n) {}
