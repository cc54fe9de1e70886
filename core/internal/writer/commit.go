package writer

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"searchd/core/internal/analysis"
	"searchd/core/internal/catalog"
	"searchd/core/internal/ivf"
	"searchd/core/internal/segment"
)

// indexDelay gives a fresh segment the time to be merged with the next ones,
// which indexes them all at once.
const indexDelay = 2 * time.Second

// Above these sizes, bytes go into an object of their own and not into every
// later root.
const (
	maxInlineDead     = 2048
	maxInlineOutcomes = 64
)

// An upload is an object that a draft's root will reach.
type upload struct {
	id   catalog.ID
	send func(context.Context) error
}

// Record adds a batch's receipt to the ref.
func (d *Draft) Record(stream catalog.Digest, sequence uint64, content catalog.Digest, outcomes []byte) {
	d.Touch()
	d.Ref().Record(stream, catalog.Receipt{Sequence: sequence, Content: content, Version: d.Root.Version, Outcomes: d.blob(outcomes, maxInlineOutcomes)})
}

// Outcomes returns what was recorded with a receipt.
func (d *Draft) Outcomes(ctx context.Context, receipt *catalog.Receipt) ([]byte, error) {
	if data, ok := d.blobs[receipt.Outcomes.Object]; ok {
		return data, nil
	}
	return receipt.Outcomes.Read(ctx, d.w.Store, d.w.Scope)
}

func (d *Draft) blob(data []byte, maxInline int) catalog.Blob {
	if len(data) <= maxInline {
		return catalog.Blob{Inline: data}
	}
	id := d.Log.Begin()
	d.blobs[id] = data
	d.uploads = append(d.uploads, upload{id, func(ctx context.Context) error {
		return catalog.WriteBlob(ctx, d.w.Store, d.w.Scope, id, data)
	}})
	return catalog.Blob{Object: id}
}

// commit stores the draft and publishes it. All that can fail comes before the
// root appears.
func (d *Draft) commit(ctx context.Context) error {
	refs := make([]*Content, len(d.Root.Refs))
	for i, ref := range d.Root.Refs {
		at := d.At(ref.Name)
		if err := at.finishRef(); err != nil {
			return err
		}
		refs[i] = new(at.Content)
		if at.Damage != nil {
			refs[i].Views = nil // MapOnly has mapped only some of them.
		}
	}
	var uploads errgroup.Group
	for _, u := range d.uploads {
		uploads.Go(func() error { return u.send(ctx) })
	}
	uploaded := sync.OnceValue(uploads.Wait)
	defer uploaded() //nolint:errcheck // Commit has reported it, or failed first.
	err := d.Log.Commit(ctx, d.Root, d.entry, uploaded)
	ambiguous := errors.Is(err, catalog.ErrAmbiguous)
	if ambiguous {
		d.w.undecidedDue = d.due()
	}
	if err == nil || ambiguous {
		d.noteRemovals()
	}
	if err != nil {
		return err
	}
	if d.mapped {
		for _, c := range refs {
			c.linkPatches()
		}
		d.w.publish(newSnapshot(d.Root, refs, d.Settings()))
	} else { // An older snapshot would hide the commit, so the next read must load this one.
		d.w.publish(nil)
	}
	return nil
}

// finishRef ends the editing of one ref.
func (d *Draft) finishRef() (err error) {
	if d.Analyser, err = analyserOf(d.Ref()); err != nil {
		return err
	}
	if err := d.encodeDeadRows(); err != nil {
		return err
	}
	var byKind [catalog.OwesAll + 1][]*segment.Analysed
	var patches []*segment.Analysed
	for _, a := range d.added {
		if a != nil && a.Source.Patch {
			patches = append(patches, a)
		} else if a != nil {
			owes := OwingOf(a.Source)
			byKind[owes] = append(byKind[owes], a)
		}
	}
	for owes, sources := range byKind {
		if err := d.buildSegment(sources, catalog.Owing(owes)); err != nil {
			return err
		}
	}
	return d.buildSegment(patches, catalog.OwesNone)
}

// encodeDeadRows brings the root's bitmaps up to date with the views.
func (d *Draft) encodeDeadRows() error {
	for i, view := range d.Views {
		use := &d.Ref().Uses[i]
		if !d.newlyDead[use.Segment] {
			continue
		}
		dead := view.Dead().Clone()
		dead.RunOptimize()
		data, err := dead.ToBytes()
		if err != nil {
			return err
		}
		use.Dead = d.blob(data, maxInlineDead)
	}
	return nil
}

// built is a segment that a draft makes.
type built struct {
	sources []*segment.Analysed
	row     catalog.Segment
	// users await the segment, which the upload maps.
	users   []*Draft
	segment *segment.Segment
}

// useBuilt adds a segment that is yet to be mapped to the ref.
func (d *Draft) useBuilt(b *built) {
	d.use(b.row, nil)
	b.users = append(b.users, d)
}

// buildSegment makes one segment of the added sources of a kind. It is built in memory so
// that the root, which states its size, can be written beside it.
func (d *Draft) buildSegment(sources []*segment.Analysed, owes catalog.Owing) error {
	if len(sources) == 0 {
		return nil
	}
	for _, b := range d.built {
		if slices.Equal(b.sources, sources) { // One ref was made from the other in this commit.
			d.useBuilt(b)
			return nil
		}
	}
	var data Buffer
	params := d.w.Params(&d.Content, owes)
	if err := segment.Write(&data, sources, params); err != nil {
		return err
	}
	row := catalog.Segment{ID: d.Log.Begin(), Size: data.Size(), Sources: int64(len(sources)), Chunks: CountChunks(sources), Owes: owes, Patches: sources[0].Source.Patch}
	row.IndexAt = IndexAt(&row, params)
	d.w.noteOwed(&row)
	b := &built{sources: sources, row: row}
	d.built = append(d.built, b)
	d.useBuilt(b)
	scopeBytes := d.Root.SegmentBytes()
	d.uploads = append(d.uploads, upload{row.ID, func(ctx context.Context) (err error) {
		if err := d.w.Cache.Upload(ctx, d.w.Scope, row.ID, row.Size, data.CopyTo); err != nil {
			return err
		}
		if b.segment, err = d.w.Cache.Map(ctx, d.w.Scope, &row, scopeBytes); err != nil {
			return err
		}
		return segment.Guard(func() error {
			mapped := segment.NewView(b.segment, nil)
			for _, at := range b.users {
				at.Views[at.index(row.ID)] = mapped
			}
			return nil
		})
	}})
	return nil
}

// CountChunks adds up the chunks of sources.
func CountChunks(sources []*segment.Analysed) (n int64) {
	for _, a := range sources {
		n += int64(a.Source.CountChunks())
	}
	return n
}

// WantsIndexing reports whether a fresh segment is to be rewritten with a vector index or with packs.
func WantsIndexing(row *catalog.Segment, p segment.Params) bool {
	return ivf.Wanted(int(row.Chunks), p.Dimensions) || row.Size > segment.Sizes.MaxRemoval
}

// IndexAt returns that of a fresh segment's row.
func IndexAt(row *catalog.Segment, p segment.Params) time.Time {
	if WantsIndexing(row, p) {
		return time.UnixMilli(time.Now().Add(indexDelay).UnixMilli())
	}
	return time.Time{}
}

// A Buffer keeps what is written as it comes. One slice that grew would take up to three times
// as much.
type Buffer struct {
	all  [][]byte
	size int64
}

func (p *Buffer) Write(b []byte) (int, error) {
	p.all, p.size = append(p.all, bytes.Clone(b)), p.size+int64(len(b))
	return len(b), nil
}

// Size returns how much has been written.
func (p *Buffer) Size() int64 { return p.size }

// CopyTo writes it all.
func (p *Buffer) CopyTo(w io.Writer) error {
	for _, piece := range p.all {
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

// finish releases what the draft made, committed or not.
func (d *Draft) finish() {
	for _, u := range d.uploads {
		d.Log.End(u.id)
	}
	for _, b := range d.built {
		if b.segment != nil {
			b.segment.Release()
		}
		// A writer with no commit of its own does not collect, so nothing else would
		// remove the copy. If this fails, the next load or collection tries again.
		if d.Log.Root() != d.Root {
			_ = d.w.PruneCache(d.Log)
		}
	}
	for _, s := range d.borrowed {
		s.Release()
	}
}

// Params returns what a new segment of a live scope's content is built with.
func (w *Writer) Params(c *Content, owes catalog.Owing) segment.Params {
	tuning := w.Tuning()
	p := segment.Params{Weights: tuning.Weights, B: tuning.B, Scope: c.Live()}
	// Release 1 can read a scope of the first rules, and one of keyed terms takes no patch.
	p.FieldsInText = c.Ref().Pins.Analysis <= analysis.FirstVersion || c.Ref().Pins.Key != ""
	c.Ref().Pins.Searchable.Weigh(&p.Weights, c.Root.Settings.SearchableOver(tuning.Searchable))
	if space := c.Ref().Pins.Space; space != nil && owes != catalog.OwesAll {
		p.Dimensions, p.HalfVectors = space.Dimensions, c.Ref().Pins.HalfVectors
	}
	return p
}
