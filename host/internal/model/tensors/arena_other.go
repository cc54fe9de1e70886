//go:build !linux

package tensors

func preferHugePages([]byte) {}
