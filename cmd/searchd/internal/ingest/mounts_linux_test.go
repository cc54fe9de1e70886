package ingest

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"searchd/cmd/searchd/internal/wire"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testenv"
)

func TestAMountThatGoesAwayDeletesNothing(t *testing.T) {
	f := newFixture(t, "a", "a", "gone/b", "b")
	f.must(os.Mkdir(f.path("disk"), 0o777))
	disk := testenv.Tmpfs(t, "size=1m")
	f.must(unix.Mount(disk, f.path("disk"), "", unix.MS_BIND, ""))
	t.Cleanup(func() { _ = unix.Unmount(f.path("disk"), 0) }) // The test unmounts it, unless it fails.
	f.write("disk/sub/c", "c")
	f.sync("", Summary{Written: 3}, "docs/a docs/disk/sub/c docs/gone/b")

	f.must(unix.Unmount(f.path("disk"), 0))
	f.must(os.Remove(f.path("gone/b")))
	f.sync("", Summary{Unchanged: 1, Deleted: 1, Skipped: 1}, "docs/a docs/disk/sub/c")
	check.Equal(t, f.failing.Files, []wire.SkippedFile{{Source: "docs/disk", Reason: errUnmounted.Error()}})
	f.must(os.Remove(f.path("disk")))
	f.sync("", Summary{Unchanged: 1, Skipped: 1}, "docs/a docs/disk/sub/c")

	f.Force = true
	f.sync("", Summary{Unchanged: 1, Deleted: 1}, "docs/a")
	f.Force = false
	f.write("disk/d", "d")
	f.sync("", Summary{Written: 1, Unchanged: 1}, "docs/a docs/disk/d")
	f.must(os.Remove(f.path("disk/d")))
	f.sync("", Summary{Unchanged: 1, Deleted: 1}, "docs/a")
}
