// Package kernel owns the inner loops for postings, vector codes and a model's
// layers, on plain slices. It also chooses the instruction set, for itself and
// for the public package simd, which has the dot products.
//
// What always holds:
//
//  1. Every kernel has a portable version in plain Go. Levels agree up to rounding.
//  2. Lengths are checked in Go, and a mismatch panics: it is the caller's bug.
//     Assembly touches no byte outside its slices and needs no alignment.
//  3. At one level, a row's result depends on that row's values alone, not on
//     its position, its neighbours or its address.
//  4. A fault on a truncated mapping unwinds like any other under
//     [runtime/debug.SetPanicOnFault].
//  5. A kernel runs on the calling goroutine.
//
// A family of kernels is NAME.go (checks and portable versions), NAME_amd64.go and
// NAME_arm64.go (dispatch), and gen/NAME.go and gen/neon/NAME.go, which generate the
// assembly and its stubs for those two.
package kernel

// This line is not in a file for arm64, so that it runs on any machine.
//go:generate go run -C gen ./neon
