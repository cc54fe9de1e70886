package ingest

import (
	"os"
	"strings"
	"testing"
)

func TestIgnoredAndExcludedFilesStayOutAndLeaveTheScope(t *testing.T) {
	f := newFixture(t, ".gitignore", "\ufeff*.log\r\n/build/\r\n!keep.log\r\n", "sub/.gitignore", "/b\n!sub.log\n",
		"a.log", "x", "keep.log", "x", "b", "x", "build/a", "x", "sub/b", "x", "sub/build/a", "x", "sub/sub.log", "x")
	f.must(os.Symlink("sub/b", f.path("link")))
	f.sync("", Summary{Written: 4}, "docs/b docs/keep.log docs/sub/build/a docs/sub/sub.log")
	f.Exclude = []string{"./b", "build/"}
	f.sync("", Summary{Unchanged: 2, Deleted: 2}, "docs/keep.log docs/sub/sub.log")
	f.sync("a.log", Summary{Written: 1}, "docs/a.log docs/keep.log docs/sub/sub.log")
}

func TestARepositorysRulesReachItsFoldersUnlessTheyIgnoreTheOneNamed(t *testing.T) {
	f := newFixture(t, ".gitignore", "*.log\n/src/gen\nout/\n", "src/a", "x", "src/a.log", "x", "src/gen", "x", "out/a.log", "x")
	f.sync("src", Summary{Written: 3}, "src/a src/a.log src/gen")
	f.write(".git/HEAD", "")
	f.sync("src", Summary{Unchanged: 1, Deleted: 2}, "src/a")
	f.sync("out", Summary{Written: 1}, "out/a.log src/a")
}

func TestAFolderWhoseRulesCannotBeReadIsLeftAsItWas(t *testing.T) {
	f := newFixture(t, "a", "x", "sub/b", "x")
	f.sync("", Summary{Written: 2}, "docs/a docs/sub/b")
	f.write("sub/.gitignore", "\x00\x01\x02\x03", "sub/private", "x")
	f.must(os.Remove(f.path("sub/b")))
	f.sync("", Summary{Unchanged: 1, Skipped: 1}, "docs/a docs/sub/b")
}

func TestAFileThatStopsReadingAsRecordsKeepsThemUntilForced(t *testing.T) {
	f := newFixture(t, "a.json", `{"rows": [{"id": 1, "text": "a"}]}`)
	f.sync("", Summary{Written: 1}, "docs/a.json#1")
	f.write("a.json", `{"rows": [{"id": 1, "te`)
	f.sync("", Summary{Skipped: 1}, "docs/a.json#1")
	if !strings.Contains(f.skipped[0], "a.json: line 1: bad JSON") {
		t.Errorf("got %q", f.skipped)
	}
	f.Force = true
	f.sync("", Summary{Written: 1, Deleted: 1}, "docs/a.json")
}
