package main

import (
	"errors"

	"searchd/core"
)

// passageFlags are the flags of search that gather passages for a language model.
type passageFlags struct {
	Like          string         `placeholder:"SOURCE" help:"In place of words: find what resembles this source."`
	LikeSection   string         `placeholder:"ID" help:"With --like, go by only this section of it."`
	MinSimilarity *float64       `placeholder:"COSINE" help:"Find by meaning only what is at least so similar, up to 1, and count that among the matches."`
	Dedupe        bool           `help:"Leave out a hit whose words are those of a better one."`
	Around        *int           `placeholder:"N" help:"Show each hit's whole chunk, with up to 10 neighbours on either side."`
	Include       []core.Include `enum:"text,fields,highlights,marks,scores,explain" placeholder:"KEY" help:"With --json, add these to each hit: text, fields, highlights, marks, scores or explain."`
}

func (f *passageFlags) apply(q *core.Query) error {
	q.MinSimilarity, q.Dedupe, q.Around, q.Include = f.MinSimilarity, f.Dedupe, f.Around, append(q.Include, f.Include...)
	if f.Around != nil {
		q.Include = append(q.Include, core.IncludeText)
	}
	if f.Like != "" {
		q.Like = &core.Like{Source: f.Like, Section: f.LikeSection}
	} else if f.LikeSection != "" {
		return usageError{errors.New("--like-section names a section of the source in --like; give that too")}
	}
	return nil
}
