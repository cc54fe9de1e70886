package core

import (
	"cmp"
	"context"
	"strings"

	"searchd/internal/limits"
)

// CutBy records what cut a source's text into its sections.
type CutBy struct {
	// Chunker is the chunker's Identity.
	Chunker string `json:"chunker" check:"required,nonempty"`
	// MediaType is the text's, by which AutoChunker chooses.
	MediaType string `json:"media_type,omitzero" check:"nonempty" schema:"maxLength=Label"`
}

// maxIdentity leaves room for a plugin's name and a digest.
const maxIdentity = 2 * limits.Label

func (c *CutBy) check() error {
	if c == nil {
		return nil
	}
	return cmp.Or(checkRequiredName("cut_by.chunker", c.Chunker, maxIdentity), checkName("cut_by.media_type", c.MediaType, limits.Label))
}

// stored is the form that a segment keeps, once for all the sources that share
// it. No media type has a line break.
func (c *CutBy) stored() string {
	switch {
	case c == nil:
		return ""
	case c.MediaType == "" && !strings.Contains(c.Chunker, "\n"):
		return c.Chunker
	}
	return c.MediaType + "\n" + c.Chunker
}

func parseCutBy(stored string) *CutBy {
	if stored == "" {
		return nil
	}
	if mediaType, chunker, ok := strings.Cut(stored, "\n"); ok {
		return &CutBy{Chunker: chunker, MediaType: mediaType}
	}
	return &CutBy{Chunker: stored}
}

// chunker finds the chunker of an upsert, and the name that it goes by.
func (s *Scope) chunker(ctx context.Context, u *Upsert) (Chunker, string, error) {
	plugins := s.engine.options.Plugins
	if plugins == nil {
		return nil, "", errorf(ErrInvalid, "the engine was opened without plugins: send sections in place of text")
	}
	named := func() string { return cmp.Or(u.Chunker, s.settings().Chunker, AutoChunker) }
	for {
		name := named()
		chunker, err := plugins.Chunker(name, u.MediaType)
		if err == nil {
			return chunker, name, nil
		}
		// A reload may have taken the plugin away, with the setting that named it.
		if named() == name {
			return nil, name, pluginFailure(ctx, "chunker", name, err)
		}
	}
}

// staleness tells the sources that the scope's chunker did not cut.
type staleness struct {
	scope *Scope
	known map[string]bool
	// err is the first failure to find a chunker.
	err error
}

// stale takes what a segment has stored. A source that came as sections was cut
// by nothing, and is never stale.
func (st *staleness) stale(ctx context.Context, stored []byte) bool {
	stale, ok := st.known[string(stored)]
	if ok || len(stored) == 0 || st.err != nil {
		return stale
	}
	cut := parseCutBy(string(stored))
	present, _, err := st.scope.chunker(ctx, &Upsert{MediaType: cut.MediaType})
	if st.err = err; err == nil {
		stale = present.Identity() != cut.Chunker
	}
	st.known[string(stored)] = stale
	return stale
}
