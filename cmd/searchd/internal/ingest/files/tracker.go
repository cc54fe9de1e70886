package files

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"searchd/cmd/searchd/internal/format"
	"searchd/core"
)

// ErrRecordsKept refuses a text that would replace a file's records.
var ErrRecordsKept = errors.New("its earlier records were kept")

// A Lister returns a page of a scope's sources, as core.Scope.Sources does.
type Lister func(context.Context, core.SourcesQuery) (core.SourcesPage, error)

// IDs yields the ids of the sources that are longer than prefix and begin with it, in order.
func (list Lister) IDs(ctx context.Context, prefix string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for source, err := range list.Under(ctx, prefix, core.SourcesQuery{}) {
			if !yield(source.Source, err) {
				return
			}
		}
	}
}

// Under is IDs for the sources themselves, of those that a query keeps.
func (list Lister) Under(ctx context.Context, prefix string, q core.SourcesQuery) iter.Seq2[core.SourceInfo, error] {
	return func(yield func(core.SourceInfo, error) bool) {
		for after := &prefix; after != nil; {
			q.After = *after
			page, err := list(ctx, q)
			if err != nil {
				yield(core.SourceInfo{}, err)
				return
			}
			for _, source := range page.Sources {
				if !strings.HasPrefix(source.Source, prefix) || !yield(source, nil) {
					return
				}
			}
			after = page.Next
		}
	}
}

// A Tracker remembers which sources some files still have, in order to compare them with
// those that a scope stores.
type Tracker struct {
	stored  Lister
	plugins format.Plugins
	ids     idSet
	// keptFiles holds the files whose stored parts all stay.
	keptFiles idSet
	// keptPaths holds the ids of the files and folders under which everything stays.
	keptPaths []string
}

// NewTracker returns a Tracker that knows of no file yet.
func NewTracker(stored Lister, plugins format.Plugins) *Tracker {
	return &Tracker{stored: stored, plugins: plugins, ids: idSet{}, keptFiles: idSet{}}
}

// Add records that a file has the source. It reports false if the id was already taken.
func (t *Tracker) Add(s Source) bool { return t.ids.add(s.Upsert.Source) }

// KeepFile keeps the stored sources of a file that was not read, or not read whole.
func (t *Tracker) KeepFile(id string) {
	t.ids.add(id)
	if t.plugins.FormatOf(id).HasParts() {
		t.keptFiles.add(id)
	}
}

// KeepPath keeps the stored sources of a file or a folder that could not be looked at.
func (t *Tracker) KeepPath(id string) { t.keptPaths = append(t.keptPaths, id) }

// CheckKeepsRecords returns an ErrRecordsKept if the source is the text of a file that could
// not be read as records, and that has stored records. A damaged export, or a forgotten
// column name, must not cost a file its records. Any other error is the scope's.
func (t *Tracker) CheckKeepsRecords(ctx context.Context, s Source) error {
	if s.doc.NotRecords == nil {
		return nil
	}
	for _, err := range t.stored.IDs(ctx, s.Upsert.Source+format.PartMark) {
		if err != nil {
			return err
		}
		return fmt.Errorf("%w; %w", s.doc.NotRecords, ErrRecordsKept)
	}
	return nil
}

// Lost yields the ids of the stored sources under a prefix that were neither added nor kept.
func (t *Tracker) Lost(ctx context.Context, prefix string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for id, err := range t.stored.IDs(ctx, prefix) {
			if (err != nil || !t.has(id)) && !yield(id, err) {
				return
			}
		}
	}
}

func (t *Tracker) has(id string) bool {
	if t.ids.has(id) {
		return true
	}
	for i := range len(id) {
		if id[i] == format.PartMark[0] && t.keptFiles.has(id[:i]) {
			return true
		}
	}
	return slices.ContainsFunc(t.keptPaths, func(path string) bool {
		return t.ComesFrom(id, path) || strings.HasPrefix(id, strings.TrimSuffix(path, "/")+"/")
	})
}

// ComesFrom reports whether a source is the file's own or one of its parts.
func (t *Tracker) ComesFrom(id, fileID string) bool {
	return id == fileID || strings.HasPrefix(id, fileID+format.PartMark) && t.plugins.FormatOf(fileID).HasParts()
}

// Owners yields the id of each file that a source may come from.
func (t *Tracker) Owners(id string) iter.Seq[string] {
	return func(yield func(string) bool) {
		more := yield(id)
		for i := 0; more && i < len(id); i++ {
			if id[i] == format.PartMark[0] && t.plugins.FormatOf(id[:i]).HasParts() {
				more = yield(id[:i])
			}
		}
	}
}

// An idSet holds source ids in 16 bytes each, since a folder may have millions.
type idSet map[[16]byte]bool

func digest(id string) [16]byte {
	sum := sha256.Sum256([]byte(id))
	return [16]byte(sum[:])
}

func (s idSet) has(id string) bool { return s[digest(id)] }

// add reports whether id is new.
func (s idSet) add(id string) bool {
	before := len(s)
	s[digest(id)] = true
	return len(s) > before
}
