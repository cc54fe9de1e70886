package endtoend

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"searchd/cmd/searchd/internal/ops"
	"searchd/core"
	"searchd/internal/testkit/check"
)

func aRepairRunsOnTheOwner(f *testCluster) {
	t, ctx, owner, other := f.t, f.t.Context(), f.nodes[0], f.nodes[1]
	name := f.scopeOf(owner, "damaged")
	other.put(name, "kept")
	other.put(name, "only-in-the-owners-cache")
	other.must(f.store.Delete(ctx, other.objectsWith(f.store, "data/"+name+"/", "only-in-the-owners-cache")...))
	check.Equal(t, check.Must(other.Check(ctx, name, core.Check{})).OK, false)

	for _, confirm := range []bool{false, true} {
		report := check.Must(ops.Repair.Call(ctx, other, name, core.Repair{Confirm: confirm}))
		check.Equal(t, report, core.RepairReport{DroppedSegments: 1, Sources: []string{}})
		check.Equal(t, check.Must(other.Check(ctx, name, core.Check{})).OK, confirm)
	}
	other.wantSources(name, "kept", "only-in-the-owners-cache")
	check.Equal(t, other.hasCopies(name), false)
}

func TestOnAFullDiskARepairShedsWhatIsLostAndKeepsWhatCouldBeSaved(t *testing.T) {
	s, ctx := onSmallDisk(t), t.Context()
	s.put("lost", "a")
	s.put("flipped", "a")
	s.Stop()
	segmentOf := func(scope string) string {
		return check.Must(filepath.Glob(filepath.Join(s.Storage, "data", scope, "*")))[0]
	}
	s.must(os.Truncate(segmentOf("lost"), 0))
	data := check.Must(os.ReadFile(segmentOf("flipped")))
	data[0] ^= 1
	s.must(os.WriteFile(segmentOf("flipped"), data, 0o600))
	s.fill(diskSize)
	s.Start()

	confirmed := core.Repair{Confirm: true}
	_, err := ops.Repair.Call(ctx, s, "flipped", confirmed)
	check.Equal(t, errors.Is(err, core.ErrFull), true)
	check.Equal(t, check.Must(ops.Repair.Call(ctx, s, "lost", confirmed)).LostSources, 1)
	s.wantSources("lost")

	s.must(os.RemoveAll(s.fillerFolder()))
	check.Equal(t, check.Must(ops.Repair.Call(ctx, s, "flipped", confirmed)).LostSources, 0)
	s.wantSources("flipped", "a")
}
