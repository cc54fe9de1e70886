package api

// This is not in the SDK, since any change there gives the built-in chunkers new digests.
//
//go:wasmimport searchd_v1 batch_limit
func hostBatchLimit(texts, bytes int32)
