package write

import (
	"maps"
	"slices"
	"strings"

	"searchd/core/internal/catalog"
	"searchd/core/internal/fault"
	"searchd/core/internal/segment"
	"searchd/core/internal/writer"
	"searchd/internal/limits"
)

// A patch stores a source's id and its new fields, and nothing of its text, vectors or postings.
// Only where the source's words change, or a reindex is copying it, is all of it stored again, with
// the same revision, chunks and vectors. To all that follows, such a copy is an upsert.
//
// Unlike an upsert a patch is prepared on the writer, since what it stores depends on what is there. No
// other write can then come between the reading and the writing, however busy the source is.

// A Patch has what a core.Patch does besides setting the op's Fields.
type Patch struct {
	// Remove is sorted, and takes the fields that are nested in these too.
	Remove []string
}

// patchWeight stands for the Weight of a patched source, which is not known until it is read.
const patchWeight = 4 << 10

// patchMemory is about what a stored patch takes until its commit, besides its fields.
const patchMemory = 512

func (p *Patch) removes(name string) bool {
	return slices.ContainsFunc(p.Remove, func(removed string) bool {
		rest, ok := strings.CutPrefix(name, removed)
		return ok && (rest == "" || rest[0] == '.')
	})
}

// patchedFields returns what a patch makes of some fields, which it leaves as they are.
func (o *Op) patchedFields(was map[string]any) map[string]any {
	fields := make(map[string]any, len(was)+len(o.Fields))
	for name, value := range was {
		if !o.Patch.removes(name) {
			fields[name] = value
		}
	}
	maps.Copy(fields, o.Fields)
	return fields
}

// A patcher plays the patches of one plan, and keeps what they make.
type patcher struct {
	memory account
	pins   *catalog.Pins
	draft  *writer.Draft
	// stopped tells when the caller has gone.
	stopped func() error
	text    segment.TextReader
	// found counts the sources that the patches so far have met.
	found int
	// patched has each changed source, with either a Patch or an Added copy of the patcher's own.
	patched map[string]writer.Stored
	// forReindex is set by analysed.
	forReindex []*segment.Analysed
}

// newPatcher returns nil for a batch without patches. Its memory is charged to the batch until done.
func (b *batch) newPatcher(d *writer.Draft, pins *catalog.Pins, stopped func() error) *patcher {
	if !b.hasPatch {
		return nil
	}
	memory := account{batch: b, counting: "the fields of each source that it changes, and all of one whose words change"}
	return &patcher{memory: memory, pins: pins, draft: d, stopped: stopped, patched: map[string]writer.Stored{}}
}

// done lets the next decision begin with what the batch took before this one.
func (t *patcher) done() {
	if t != nil {
		t.memory.known -= t.memory.charged
	}
}

// has reports whether a patch has changed a source, whose present state the patcher then has.
func (t *patcher) has(source string) bool { return t != nil && t.patched[source] != writer.Stored{} }

// forget is for a source that a later op has replaced or removed.
func (t *patcher) forget(source string) {
	if t != nil {
		delete(t.patched, source)
	}
}

// playPatch applies a patch to the sources as the earlier ops have left them.
func (b *batch) playPatch(o *Op, p *plan) error {
	t := p.patcher
	var sources []string
	if o.Where != nil {
		sources = b.passing(o.Where, t.draft, p)
	} else if revision := p.states[o.first].revision; o.Replaces != nil && *o.Replaces != revision {
		return conflict(revision)
	} else if revision != "" {
		sources = []string{o.Source}
	}
	if t.found += len(sources); t.found > limits.Patched {
		return fault.Invalid("filter", "takes the request's patches to %d sources, over the limit of %d: narrow it, such as by $source, and send several", t.found, limits.Patched)
	}
	o.Effect = Effect{Count: len(sources)}
	for _, source := range sources {
		now := b.present(source, p)
		if now == (writer.Stored{}) {
			continue // An earlier upsert has yet to be chunked, so this plan is thrown away.
		}
		changed, err := t.patch(o, source, now)
		if err != nil {
			return err
		}
		o.Effect.Changed = o.Effect.Changed || changed
	}
	return nil
}

// present returns a source that exists, as the ops so far have left it.
func (b *batch) present(source string, p *plan) writer.Stored {
	first, named := b.firstOps[source]
	switch {
	case p.patcher.has(source):
		return p.patcher.patched[source]
	case !named:
		return p.patcher.draft.Locate(source)
	case p.states[first].last != nil:
		return writer.Stored{Added: p.states[first].last.chunked}
	}
	return p.states[first].stored
}

// patch gives a source its new fields, unless it has them already.
func (t *patcher) patch(o *Op, source string, now writer.Stored) (changed bool, _ error) {
	was := now.Fields(&t.text)
	fields := o.patchedFields(was)
	if maps.EqualFunc(fields, was, segment.SameValue) {
		return false, t.stopped()
	}
	if n := CountFields(fields); n > limits.Fields {
		return false, fault.Invalid("fields", "would give source %.80q %d fields, over the limit of %d: remove some with null", source, n, limits.Fields)
	}
	memory := fieldsMemory(fields) - fieldsMemory(was)
	switch {
	case now.Added != nil && t.has(source):
		now.Added.Fields = fields
	case now.Added != nil || t.draft.Root.Reindexing() || !segment.SameWords(t.pins.Searchable, was, fields):
		own, err := t.copyOf(now, t.pins)
		if err != nil {
			return false, err
		}
		if now.Added != nil && now != t.draft.Locate(source) {
			own.Version = 0 // It is the batch's own upsert, which no other ref has.
		}
		own.Fields, now = fields, writer.Stored{Added: own}
	default:
		if !t.has(source) {
			memory = patchMemory + fieldsMemory(fields)
		}
		now.Patch = &segment.Source{ID: source, Fields: fields}
	}
	t.patched[source] = now
	if err := t.memory.add(memory); err != nil {
		return false, err
	}
	return true, t.stopped()
}

// copyOf reads a source, once there is memory for it. One that is in no segment yet shares its
// chunks with the copy, which so gets the vectors that they are still to be given.
func (t *patcher) copyOf(stored writer.Stored, pins *catalog.Pins) (*segment.Source, error) {
	if stored.Added != nil {
		return new(*stored.Added), t.memory.add(Memory(stored.Added, pins))
	}
	reserved := int64(stored.View.SourceSize(stored.Ordinal))
	if err := t.memory.add(reserved); err != nil {
		return nil, err
	}
	source := t.text.Source(stored.View.Segment, stored.Ordinal)
	source.UnitVectors = true
	return source, t.memory.add(Memory(source, pins) - reserved)
}

// analysed returns the patches and then the copies, each in the order of their ids.
func (t *patcher) analysed() (patches []*segment.Analysed, err error) {
	if t == nil {
		return nil, nil
	}
	var sources []*segment.Source
	for _, id := range slices.Sorted(maps.Keys(t.patched)) {
		if now := t.patched[id]; now.Added != nil {
			sources = append(sources, now.Added)
		} else {
			patches = append(patches, segment.NewPatch(id, now.Patch.Fields))
		}
	}
	if len(sources) == 0 {
		return patches, nil
	}
	if t.forReindex, err = t.copiesForReindex(sources); err != nil {
		return nil, err
	}
	copies, err := t.memory.analyse(t.pins, sources, t.stopped)
	return append(patches, copies...), err
}
