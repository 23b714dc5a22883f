package vec

// fma returns a*b + c, rounded once: on arm64 the compiler fuses them.
func fma(a, b, c float32) float32 { return a*b + c }
