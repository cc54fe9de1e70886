package simd

//go:generate go run -C gen . -family stream -pkg simd -out ../stream_amd64.s -stubs ../stream_stubs_amd64.go

// The stream kernels only read. The scan benchmark takes the fastest of them as
// the memory bandwidth of one thread.
