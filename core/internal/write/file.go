package write

import (
	"maps"

	"searchd/core/internal/digest"
	"searchd/core/internal/segment"
	"searchd/core/internal/writer"
	"searchd/internal/limits"
)

// A text with the field limits.FileName is a file's. Neither its name nor its time costs a vector:
//
//  1. A title that is only made of the name is not embedded, and takes no room from the chunks.
//  2. An upsert that changes only the fields of the file keeps the stored chunks.

// IsFile reports whether a source's fields are those of a file.
func IsFile(fields map[string]any) bool { return fields[limits.FileName] != nil }

// CountFields returns how many count against limits.Fields, which those of a file do not.
func CountFields(fields map[string]any) int {
	count := len(fields)
	for i := 0; count > limits.Fields && i < len(limits.FileFields); i++ {
		if fields[limits.FileFields[i]] != nil {
			count--
		}
	}
	return count
}

// withFileFields returns fields with those of the file taken from others.
func withFileFields(fields, others map[string]any) map[string]any {
	fields = maps.Clone(fields)
	if fields == nil {
		fields = map[string]any{}
	}
	for _, name := range limits.FileFields {
		if delete(fields, name); others[name] != nil {
			fields[name] = others[name]
		}
	}
	return fields
}

// keepChunksOfTouchedFiles finds the upserts that would have the stored revision if they had the
// stored fields of the file. They need neither their chunker nor the model.
func (b *batch) keepChunksOfTouchedFiles(stored *writer.Content) {
	if b.target.pins.Embedder == "" {
		return
	}
	h := digest.New()
	var text segment.TextReader
	for _, o := range b.ops {
		if !o.lacksChunks() || o.chunker == nil || !IsFile(o.Fields) {
			continue
		}
		u, stamp := o.Upsert.Read(), stored.Stamp(o.Source)
		if u.Revision != "" || stamp.Chunker != o.cutBy {
			continue
		}
		was := stored.Fields(&text, o.Source)
		if content := u.hash(h, withFileFields(o.Fields, was)); o.deriveRevision(h, content[:]) != stamp.Revision {
			continue
		}
		if !hasFields(withFileFields(was, o.Fields), o.Fields, false) { // A patch has changed one that it gives.
			continue
		}
		source := stored.Source(&text, o.Source)
		if !u.Later && source.CountOwed() > 0 || source.CountChunks() == 0 {
			continue
		}
		if modified, _ := was[limits.FileModified].(string); u.At == "" && source.At == modified {
			source.At, _ = o.Fields[limits.FileModified].(string)
		}
		source.Revision, source.Fields = o.Effect.Revision, withFileFields(was, o.Fields)
		o.chunked, o.keptFrom = source, stamp.Version
	}
}

// dropOutdatedCopy has a touched file prepared again if its source was written after it was
// copied. The copy could otherwise bring back what a patch has removed since.
func (o *Op) dropOutdatedCopy(stored writer.Stored) {
	if o.keptFrom != 0 && (stored.View == nil || stored.Patch != nil || stored.View.Version(stored.Ordinal) != o.keptFrom) {
		o.prepared = prepared{}
	}
}
