package journal_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"searchd/cmd/searchd/internal/journal"
	"searchd/cmd/searchd/internal/journal/journaltest"
	"searchd/internal/testkit/check"
)

func TestMarksLineEndsAndBlankLinesAreNotEvents(t *testing.T) {
	f := journaltest.NewFolder(t)
	f.Write("p", "")
	expect(t, f, "p", journal.Cursor{}, nil)
	lines := events("x", 3)
	f.Write("p", "\ufeff"+lines[0]+"\r\n\r\n \t\n\ufeff\n  "+lines[1]+" \n"+strings.Repeat(" ", 100_000)+"\n"+lines[2]+"\r\n\n")
	expect(t, f, "p", journal.Cursor{}, nil, lines...)
	if at := end(t, f, "p"); at.Position != 3 {
		t.Errorf("three events end at %d", at.Position)
	}
}

func TestUnfinishedLineIsNotYetAnEvent(t *testing.T) {
	f := journaltest.NewFolder(t)
	lines := events(strings.Repeat("w", 100_000), 2)
	f.Write("p", lines[0]+"\n"+lines[1]+"\r")
	at := end(t, f, "p")
	expect(t, f, "p", at, nil)
	if check.Must(f.Read(t.Context(), "p", at, 100)).More {
		t.Error("an unfinished line counts as over the budget")
	}
	f.Write("p", "\n")
	expect(t, f, "p", at, nil, lines[1])
}

func TestOnlyVisibleJournalFilesArePartitions(t *testing.T) {
	f := journaltest.NewFolder(t)
	for _, name := range []string{"a b.jsonl", ".a.jsonl", ".jsonl", "a.jsonl~", "notes.txt"} {
		check.NoError(t, os.WriteFile(filepath.Join(f.Dir, name), nil, 0o600))
	}
	check.NoError(t, errors.Join(os.Mkdir(f.Path("sub"), 0o700), os.Symlink("notes.txt", f.Path("link")), os.Symlink("gone", f.Path("broken"))))
	if names := check.Must(f.List(t.Context(), "", 10)); !slices.Equal(names, []string{"a b", "link"}) {
		t.Errorf("listed %q", names)
	}
	f.Append("sub.jsonl/p", events("x", 1)...)
	for _, name := range []string{"sub", "broken", ".a", "sub.jsonl/p"} {
		expect(t, f, name, journal.Cursor{}, journal.ErrAbsent)
	}
}

func TestEditInTheMiddleIsARewriteButACopyIsNot(t *testing.T) {
	for name, c := range map[string]struct {
		events      int
		edit, moved bool
		added       []string
		want        error
	}{
		"small file edited and grown": {1000, true, false, events("y", 1), journal.ErrRewritten},
		"large file edited":           {5000, true, false, nil, journal.ErrRewritten},
		"large file replaced":         {5000, true, true, events("y", 1), journal.ErrRewritten},
		"large file copied":           {5000, false, true, nil, nil},
		"large file touched":          {5000, false, false, nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := journaltest.NewFolder(t)
			lines := events("old", c.events)
			f.Append("p", lines...)
			check.NoError(t, os.Chtimes(f.Path("p"), time.Unix(1, 0), time.Unix(1, 0)))
			at := end(t, f, "p")
			if c.edit {
				lines[c.events/2] = strings.Replace(lines[c.events/2], "old", "new", 1)
			}
			if c.moved {
				f.Rewrite("copy", append(lines, c.added...)...)
				check.NoError(t, os.Rename(f.Path("copy"), f.Path("p")))
			} else {
				f.Rewrite("p", append(lines, c.added...)...)
			}
			expect(t, f, "p", at, c.want)
		})
	}
}

func TestMovedFolderBreaksTheWatchAndIsNoEmptyListing(t *testing.T) {
	f := journaltest.NewFolder(t)
	_, ended := watch(t.Context(), t, f)
	check.NoError(t, os.Rename(f.Dir, f.Dir+"-moved"))
	_, listed := f.List(t.Context(), "", 1)
	for _, err := range []error{receive(t, ended), listed, f.Watch(t.Context(), nil, nil)} {
		if err == nil || !strings.Contains(err.Error(), f.Dir) {
			t.Errorf("got %v", err)
		}
	}
}
