//go:build !linux

package dir

func renameIfAbsent(_, _ string) bool { return false }
