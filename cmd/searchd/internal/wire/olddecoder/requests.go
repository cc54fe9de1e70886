package olddecoder

import (
	"strconv"

	"searchd/core"
	"searchd/internal/limits"
)

// MaxLimit is the largest "limit" of a search or of a page of sources.
const MaxLimit = 1000

const maxDimensions = limits.Dimensions

// DecodeUpsert reads the body of an upsert.
func DecodeUpsert(body []byte) (core.Upsert, error) { return decode(body, (*reader).upsert) }

// DecodeDelete reads the body of a delete.
func DecodeDelete(body []byte) (core.Delete, error) { return decode(body, (*reader).delete) }

// DecodeBatch reads the body of a batch.
func DecodeBatch(body []byte) (core.Batch, error) { return decode(body, (*reader).batch) }

// DecodeHashes reads the body of a request for known hashes.
func DecodeHashes(body []byte) ([]string, error) { return decode(body, (*reader).hashes) }

// DecodeQuery reads the body of a search. It allocates only what the Query
// points to.
func DecodeQuery(body []byte) (core.Query, error) { return decode(body, (*reader).query) }

func (r *reader) upsert() (u core.Upsert) {
	var hasSource bool
	for key := range r.members() {
		switch string(key) {
		case "source":
			u.Source, hasSource = r.string(), true
		case "revision":
			u.Revision = r.nonEmpty()
		case "replaces":
			u.Replaces = r.nullable()
		case "title":
			u.Title = r.optional()
		case "at":
			u.At = r.optional()
		case "fields":
			u.Fields = r.fields()
		case "space":
			u.Space = r.space()
			u.WordsOnly = u.Space == nil
		case "embedder":
			u.Embedder = r.nonEmpty()
		case "origin":
			u.Origin = r.origin()
		case "sections":
			u.Sections = list(r, (*reader).section)
		case "cut_by":
			u.CutBy = r.cutBy()
		case "text":
			u.Text = r.nullable()
		case "default_title":
			u.DefaultTitle = r.optional()
		case "media_type":
			u.MediaType = r.nonEmpty()
		case "chunker":
			u.Chunker = r.nonEmpty()
		default:
			r.unknown("source, revision, replaces, title, at, fields, space, embedder, origin, sections, cut_by, text, default_title, media_type and chunker")
		}
	}
	r.require(hasSource, "source")
	return u
}

func (r *reader) section() (s core.Section) {
	var hasID bool
	for key := range r.members() {
		switch string(key) {
		case "id":
			s.ID, hasID = r.string(), true
		case "heading":
			s.Heading = r.optional()
		case "context":
			s.Context = list(r, (*reader).string)
		case "at":
			s.At = r.optional()
		case "location":
			s.Location = r.location()
		case "chunks":
			s.Chunks = list(r, (*reader).chunk)
		default:
			r.unknown("id, heading, context, at, location and chunks")
		}
	}
	r.require(hasID, "id")
	r.require(s.Chunks != nil, "chunks")
	return s
}

func (r *reader) chunk() (c core.Chunk) {
	var hasText bool
	for key := range r.members() {
		switch string(key) {
		case "text":
			c.Text, hasText = r.string(), true
		case "hash":
			c.Hash = r.nonEmpty()
		case "vector":
			c.Vector = r.vector()
		default:
			r.unknown("text, hash and vector")
		}
	}
	r.require(hasText, "text")
	return c
}

func (r *reader) space() *core.Space {
	if r.null() {
		return nil
	}
	var s core.Space
	var hasModel bool
	for key := range r.members() {
		switch string(key) {
		case "model":
			s.Model, hasModel = r.string(), true
		case "dimensions":
			s.Dimensions = int(r.whole(1, maxDimensions))
		case "version":
			s.Version = r.nullable()
		default:
			r.unknown("model, dimensions and version")
		}
	}
	r.require(hasModel, "model")
	r.require(s.Dimensions != 0, "dimensions")
	return &s
}

func (r *reader) delete() (d core.Delete) {
	var hasSource bool
	for key := range r.members() {
		switch string(key) {
		case "source":
			if !r.null() {
				d.Source, hasSource = r.string(), true
			}
		case "replaces":
			d.Replaces = r.nullable()
		case "filter":
			d.Filter = r.filter()
		case "everywhere":
			d.Everywhere = r.boolean()
		default:
			r.unknown("source, replaces, filter and everywhere")
		}
	}
	r.require(hasSource || d.Filter != nil, "source")
	return d
}

func (r *reader) batch() (b core.Batch) {
	for key := range r.members() {
		switch string(key) {
		case "ops":
			b.Ops = list(r, (*reader).op)
		case "stream":
			b.Stream = r.nonEmpty()
		case "sequence":
			if !r.null() {
				b.Sequence = new(r.whole(0, 1<<64-1))
			}
		default:
			r.unknown("ops, stream and sequence")
		}
	}
	r.require(b.Ops != nil, "ops")
	return b
}

func (r *reader) op() (op core.Op) {
	for key := range r.members() {
		switch string(key) {
		case "upsert":
			if !r.null() {
				op.Upsert = new(r.upsert())
			}
		case "delete":
			if !r.null() {
				op.Delete = new(r.delete())
			}
		default:
			r.unknown("upsert and delete")
		}
	}
	return op
}

func (r *reader) hashes() (hashes []string) {
	for key := range r.members() {
		if string(key) == "hashes" {
			hashes = list(r, (*reader).string)
		} else {
			r.fail("unknown key; the only key here is hashes")
		}
	}
	r.require(hashes != nil, "hashes")
	return hashes
}

const maxDepth = limits.Depth

// DecodeJointQuery reads the body of a search of several scopes.
func DecodeJointQuery(body []byte) (core.JointQuery, error) {
	return decode(body, (*reader).jointQuery)
}

func (r *reader) jointQuery() (q core.JointQuery) {
	q.Query = r.queryWith(&q.Scopes)
	r.require(q.Scopes != nil, "scopes")
	return q
}

func (r *reader) query() core.Query { return r.queryWith(nil) }

// queryWith also takes the key "scopes", if it has somewhere to put them.
func (r *reader) queryWith(scopes *[]string) (q core.Query) {
	for key := range r.members() {
		switch string(key) {
		case "q":
			q.Q = r.optional()
		case "mode":
			q.Mode = core.Mode(r.nonEmpty())
		case "offset":
			if !r.null() {
				q.Offset = int(r.whole(0, maxDepth-1))
			}
		case "min_position":
			if !r.null() {
				q.MinPosition = r.whole(0, 1<<64-1)
			}
		case "min_version":
			if !r.null() {
				q.MinVersion = r.whole(0, 1<<64-1)
			}
		case "fusion":
			q.Fusion = core.Fusion(r.nonEmpty())
		case "group":
			q.Group = core.Group(r.nonEmpty())
		case "depth":
			if !r.null() {
				q.Depth = int(r.whole(1, maxDepth))
			}
		case "syntax":
			q.Syntax = core.Syntax(r.nonEmpty())
		case "weights":
			q.Weights = r.weights()
		case "typos":
			q.Typos = r.boolean()
		case "prefix":
			q.Prefix = r.boolean()
		case "bare":
			q.Bare = r.boolean()
		case "vector":
			q.Vector = r.vector()
		case "space":
			q.Space = r.space()
		case "limit":
			if !r.null() {
				q.Limit = int(r.whole(1, MaxLimit))
			}
		case "fields":
			q.Fields = r.fields()
		case "filter":
			q.Filter = r.filter()
		case "sort":
			q.Sort = r.sort()
		case "facets":
			q.Facets = list(r, (*reader).string)
		case "count":
			q.Count = r.boolean()
		case "exact":
			q.Exact = r.boolean()
		case "effort":
			q.Effort = r.effort()
		case "after":
			q.After = r.nullable()
		case "before":
			q.Before = r.nullable()
		case "include":
			q.Include = list(r, func(r *reader) core.Include { return core.Include(r.string()) })
		case "scopes":
			if scopes == nil {
				r.fail("the path names the scope; for several, use POST /v1/_search")
			} else {
				*scopes = list(r, (*reader).string)
			}
		default:
			const keys = "q, mode, syntax, typos, prefix, weights, bare, vector, space, limit, offset, depth, fusion, group, exact, effort, filter, sort, facets, count, fields, after, before, min_position, min_version and include"
			if scopes == nil {
				r.unknown(keys)
			} else {
				r.unknown("scopes, " + keys)
			}
		}
	}
	return q
}

func (r *reader) weights() (w core.Weights) {
	if r.null() {
		return w
	}
	for key := range r.members() {
		switch string(key) {
		case "lexical":
			w.Lexical = r.weight()
		case "semantic":
			w.Semantic = r.weight()
		case "title":
			w.Title = r.weight()
		case "heading":
			w.Heading = r.weight()
		case "context":
			w.Context = r.weight()
		case "body":
			w.Body = r.weight()
		default:
			r.unknown("lexical, semantic, title, heading, context and body")
		}
	}
	return w
}

// effort refuses zero, which to the engine means the default.
func (r *reader) effort() float64 {
	if r.null() || !r.expect('0', "a number") {
		return 0
	}
	effort, err := strconv.ParseFloat(string(r.raw()), 64)
	if err != nil || effort < core.MinEffort || effort > core.MaxEffort {
		r.fail("must be %v to %v", core.MinEffort, core.MaxEffort)
	}
	return effort
}
