//go:build !wasm

package api

func hostBatchLimit(_, _ int32) { panic("batch_limit needs the host") }
