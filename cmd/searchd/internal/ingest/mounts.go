package ingest

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/moby/sys/mountinfo"
)

var errUnmounted = errors.New("it was a mount and is none now, so its sources were kept; mount it again, or add --force to delete them")

// mountsIn returns the ids of the mounts below a folder.
func mountsIn(f *Folder) (ids []string) {
	mounts, _ := mountinfo.GetMounts(mountinfo.PrefixFilter(f.path)) // A system that cannot tell has none to miss.
	for _, mount := range mounts {
		if relative, err := filepath.Rel(f.path, mount.Mountpoint); err == nil && relative != "." {
			ids = append(ids, f.id(relative))
		}
	}
	return ids
}

// noteMounts compares the mounts that a memo has with those before and after a walk. One that was
// not there throughout is missing.
func (l *listing) noteMounts(remembered map[fingerprint]bool, before, after []string) {
	l.mounts, l.missing = map[fingerprint]bool{}, map[fingerprint]bool{}
	for mount := range remembered {
		l.mounts[mount], l.missing[mount] = true, true
	}
	for _, id := range slices.Concat(before, after) {
		mount := fingerprintOf(id)
		l.mounts[mount] = true
		if l.missing[mount] = true; slices.Contains(before, id) && slices.Contains(after, id) {
			delete(l.missing, mount)
		}
	}
}

// missingMountOf returns the id of the missing mount that a source lay in, or "".
func (l *listing) missingMountOf(source string) string {
	for end := len(source); len(l.missing) > 0 && end > 0; end-- {
		if (end == len(source) || source[end] == '/') && l.missing[fingerprintOf(source[:end])] {
			return source[:end]
		}
	}
	return ""
}
