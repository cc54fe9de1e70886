package endtoend

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/gzip"

	"searchd/internal/limits"
	"searchd/internal/testkit/pdftest"
)

// A largeRequest is at the limits of its route, in one way or another.
type largeRequest struct {
	name string
	// route is a method and a path as the table of operations has them. The path's {scope}
	// is scope, or else a new one for each request.
	route, scope, query string
	body                func() []byte
}

type object = map[string]any

// asJSON builds a body at its first use, since all of them together take a gigabyte.
func asJSON(build func() any) func() []byte {
	return sync.OnceValue(func() []byte {
		body, _ := json.Marshal(build()) // It holds only strings, numbers, lists and maps.
		return body
	})
}

func literal(body string) func() []byte { return func() []byte { return []byte(body) } }

func listOf[T any](n int, item func(i int) T) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = item(i)
	}
	return all
}

// prose returns size bytes of words from a vocabulary of half a million, the same for one seed.
func prose(seed, size int) string {
	random, text := rand.New(rand.NewPCG(uint64(seed), 1)), make([]byte, 0, size+8)
	for len(text) < size {
		text = fmt.Appendf(text, "%c%x ", 'a'+random.IntN(26), random.IntN(1+random.IntN(20_000)))
	}
	return string(text[:size])
}

// room is how much of a body may be content, with the rest left for the JSON around it.
const room = limits.Body * 15 / 16

// The limits on a file that is one document, and on a PDF.
const (
	largestFile = 32 << 20
	mostPages   = 20_000
)

func sourceOf(id string, chunks ...object) object {
	return object{"source": id, "revision": "1", "sections": []object{{"id": "s", "chunks": chunks}}}
}

func textOf(chunks, size int) object {
	return sourceOf("large", listOf(chunks, func(i int) object { return object{"text": prose(i, size)} })...)
}

func fieldsOf(value func(i int) any) object {
	fields := object{}
	for f := range limits.Fields {
		fields[fmt.Sprint("f", f)] = listOf(limits.FieldItems, func(i int) any { return value(f*limits.FieldItems + i) })
	}
	return fields
}

// wideSource has the largest fields, and a hit for each result of a page.
func wideSource() any {
	return object{
		"source": "large", "revision": "1",
		"fields":   fieldsOf(func(i int) any { return prose(i, limits.FieldString) }),
		"sections": listOf(limits.Results, func(i int) object { return object{"id": fmt.Sprint(i), "chunks": []object{{"text": "tea"}}} }),
	}
}

// longSource has the longest chunks, each in a section of its own.
func longSource() any {
	return object{"source": "large", "revision": "1", "sections": listOf(room/limits.ChunkText, func(i int) object {
		return object{"id": fmt.Sprint(i), "chunks": []object{{"text": "tea " + prose(i, limits.ChunkText-4)}}}
	})}
}

func vectorOf(seed int) string {
	random, packed := rand.New(rand.NewPCG(uint64(seed), 2)), make([]byte, 0, 4*limits.Dimensions)
	for range limits.Dimensions {
		packed = append(packed, 0, 0, byte(random.IntN(256)), 0x3e+0x80*byte(random.IntN(2)))
	}
	return base64.StdEncoding.EncodeToString(packed)
}

var widestSpace = object{"model": "m", "version": "1", "dimensions": limits.Dimensions}

func hashOf(i int) string { return fmt.Sprintf("%064x", i+1) }

func vectorSource() any {
	source := sourceOf("large", listOf(room/len(vectorOf(0)), func(i int) object {
		return object{"text": "tea", "hash": hashOf(i), "vector": vectorOf(i)}
	})...)
	source["space"] = widestSpace
	return source
}

func batchOf(n int, source func(i int) object) object {
	return object{"ops": listOf(n, func(i int) object { return object{"upsert": source(i)} })}
}

// product is a small source with a field that no other shares.
func product(i int) object {
	source := sourceOf(fmt.Sprint(i), object{"text": "tea " + prose(i, 120)})
	source["fields"] = object{"n": i, "sku": fmt.Sprint("sku-", i)}
	return source
}

func manyRanges() object {
	return object{"$or": listOf(limits.FilterNodes/2-1, func(i int) object { return object{"n": object{"$gte": 40 * i, "$lt": 40*i + 30}} })}
}

func manyValues() object {
	return object{"sku": object{"$in": listOf(limits.FilterValues, func(i int) string { return prose(i, limits.FieldString) })}}
}

func repeated(unit string, size int) string { return strings.Repeat(unit, size/len(unit)) }

func markdown(size int) []byte {
	return []byte(strings.Join(listOf(size/4100, func(i int) string { return "# Part\n\n" + prose(i, 4090) }), "\n\n"))
}

// The scopes that the reads need. Beside them there are limits.JointScopes small ones.
const (
	wideScope, longScope, vectorScope, shopScope = "wide", "long", "vectors", "shop"
	shopBatches                                  = 5
)

func smallScope(i int) string { return fmt.Sprint("small-", i) }

// The sources of the first three.
var wideBody, longBody, vectorBody = asJSON(wideSource), asJSON(longSource), asJSON(vectorSource)

// costlySearches are those of shopScope that take long, and whose answers are small.
var costlySearches = []largeRequest{
	largeSearch("many words", shopScope, object{"q": prose(1, limits.Query), "count": true, "typos": true}),
	largeSearch("ranges", shopScope, object{"filter": manyRanges(), "count": true}),
	largeSearch("stars", shopScope, object{"q": "a* +b* -c*", "syntax": "web", "count": true}),
	largeSearch("repeated stars", shopScope, object{"q": repeated("+a* ", limits.Query), "syntax": "web"}),
	largeSearch("phrases", shopScope, object{"q": "tea " + repeated(`-"tea tea" `, limits.Query-4), "syntax": "web", "count": true}),
	largeSearch("unique facets", shopScope, object{"q": "tea", "facets": []string{"n", "sku"}}),
	largeSearch("deep sort", shopScope, object{"q": "tea", "sort": object{"field": "sku"}, "offset": limits.Depth - 10}),
}

func largeSearch(name, scope string, query object) largeRequest {
	return largeRequest{name: name, route: "POST /v1/{scope}/search", scope: scope, body: asJSON(func() any { return query })}
}

func largestSearches() []largeRequest {
	page := func(q string, limit int, include ...string) object {
		return object{"q": q, "limit": limit, "include": include}
	}
	jointly := func(name string, query object, scopes ...string) largeRequest {
		query["scopes"] = append(scopes, listOf(limits.JointScopes-len(scopes), smallScope)...)
		return largeRequest{name: name, route: "POST /v1/_search", body: asJSON(func() any { return query })}
	}
	return append([]largeRequest{
		largeSearch("explain", shopScope, page(prose(1, limits.Query), limits.Results, "explain")),
		largeSearch("explain within the limit", shopScope, page(prose(1, limits.Query), 200, "explain")),
		largeSearch("fields", wideScope, page("tea", limits.Results, "fields")),
		largeSearch("fields within the limit", wideScope, page("tea", 3, "fields")),
		largeSearch("titles beside fields", wideScope, page("tea", limits.Results, "scores")),
		largeSearch("text", longScope, page("tea", limits.Results, "text", "highlights")),
		largeSearch("facets of long values", wideScope, object{"q": "tea", "facets": listOf(limits.Fields, func(i int) string { return fmt.Sprint("f", i) })}),
		largeSearch("exact", vectorScope, object{"vector": vectorOf(0), "space": widestSpace, "exact": true, "depth": limits.Depth}),
		largeSearch("values", shopScope, object{"filter": manyValues()}),
		jointly("stars", object{"q": "a* b* c* d* e* f* g* h*", "syntax": "web"}, shopScope, longScope),
		jointly("facets", object{"q": "tea", "facets": []string{"n", "sku"}}, shopScope),
		jointly("text", page("tea "+prose(1, limits.Query-4), limits.Results, "text"), shopScope, longScope),
		{name: "text", route: "POST /v1/_searches", body: asJSON(func() any {
			return object{"searches": listOf(limits.Searches, func(int) object {
				return object{"scope": longScope, "q": "tea", "limit": 100, "include": []string{"text"}}
			})}
		})},
		{name: "source", route: "POST /mcp", body: literal(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call",
			"params": {"name": "read_source", "arguments": {"scope": "long", "source": "large"}}}`)},
	}, costlySearches...)
}

func largestWrites(t testing.TB) []largeRequest {
	upsert := func(name string, body func() []byte) largeRequest {
		return largeRequest{name: name, route: "POST /v1/{scope}/upsert", body: body}
	}
	batch := func(name string, n int, source func(i int) object) largeRequest {
		return largeRequest{name: name, route: "POST /v1/{scope}/batch", body: asJSON(func() any { return batchOf(n, source) })}
	}
	file := func(name string, content func() []byte) largeRequest {
		return largeRequest{name: name, route: "PUT /v1/{scope}/file", query: "source=" + name, body: sync.OnceValue(content)}
	}
	with := func(source object, key string, value any) object {
		source[key] = value
		return source
	}
	zeros, tinyChunks := fieldsOf(func(i int) any { return i % 10 }), listOf(room/14/limits.Ops, func(int) object { return object{"text": "a"} })
	return []largeRequest{
		upsert("long chunks", longBody),
		upsert("fields", wideBody),
		upsert("vectors", vectorBody),
		upsert("many chunks", asJSON(func() any { return textOf(limits.Chunks, room/limits.Chunks) })),
		upsert("long title", asJSON(func() any { return with(textOf(limits.Chunks, 8), "title", prose(0, limits.Heading)) })),
		upsert("unique words", asJSON(func() any {
			return sourceOf("large", listOf(room/limits.ChunkText, func(i int) object {
				return object{"text": strings.Join(listOf(limits.ChunkText/8, func(j int) string { return fmt.Sprintf("%07d", i*limits.ChunkText/8+j) }), " ")}
			})...)
		})),
		upsert("text", asJSON(func() any {
			return object{"source": "large", "text": string(markdown(room)), "media_type": "text/markdown"}
		})),
		batch("text", limits.Ops, func(i int) object { return sourceOf(fmt.Sprint(i), object{"text": prose(i, room/limits.Ops)}) }),
		batch("tiny values", room/(2*limits.Fields*limits.FieldItems), func(i int) object { return with(product(i), "fields", zeros) }),
		batch("unique values", room/(9*limits.Fields*limits.FieldItems), func(i int) object {
			return with(product(i), "fields", fieldsOf(func(j int) any { return i*limits.Fields*limits.FieldItems + j }))
		}),
		batch("tiny chunks", limits.Ops, func(i int) object { return sourceOf(fmt.Sprint(i), tinyChunks...) }),
		{name: "values", route: "POST /v1/{scope}/delete", scope: shopScope, body: asJSON(func() any { return object{"filter": manyValues()} })},
		{name: "many sources", route: "POST /v1/{scope}/patch", scope: shopScope, body: asJSON(func() any {
			return object{"filter": object{"n": object{"$lt": 1000}}, "fields": object{"patched": true}}
		})},
		{name: "filters", route: "POST /v1/{scope}/batch", scope: shopScope, body: asJSON(func() any {
			return object{"ops": listOf(limits.FilterNodes/2, func(i int) object {
				return object{"delete": object{"filter": object{"n": object{"$gte": 0}, "sku": object{"$lt": fmt.Sprint("a", i)}}}}
			})}
		})},
		file("a.md", func() []byte { return markdown(largestFile) }),
		file("a.csv", func() []byte {
			return []byte("id,text\n" + strings.Join(listOf(limits.Ops-1, func(i int) string { return fmt.Sprint(i, ",", prose(i, room/limits.Ops)) }), "\n"))
		}),
		file("a.jsonl", func() []byte {
			line := asJSON(func() any { return with(fieldsOf(func(i int) any { return i % 10 }), "text", "tea") })()
			return bytes.Repeat(append(line, '\n'), room/len(line)/10)
		}),
		file("a.pdf", func() []byte {
			return []byte(pdftest.Pages(t, "", listOf(mostPages, func(i int) string { return prose(i, 80) })...))
		}),
		file("a.md.gz", func() []byte {
			var packed bytes.Buffer
			w := gzip.NewWriter(&packed)
			_, _ = w.Write(bytes.Repeat(markdown(8<<10), largestFile/(8<<10))) // A buffer takes any write.
			_ = w.Close()
			return packed.Bytes()
		}),
		{name: "synonyms", route: "PUT /v1/{scope}/settings", body: asJSON(func() any {
			return object{"synonyms": listOf(limits.SynonymGroups, func(i int) []string {
				return listOf(limits.Synonyms/limits.SynonymGroups/8, func(j int) string { return fmt.Sprintf("%c%07d", 'a'+j, i) })
			})}
		})},
		{name: "text", route: "POST /v1/_plugins/cut", query: "source=a.md", body: sync.OnceValue(func() []byte { return markdown(4 << 20) })},
	}
}

// otherLargeRequests are those of the routes that neither search nor write sources.
func otherLargeRequests(backups string) []largeRequest {
	on := func(route, scope string) largeRequest { return largeRequest{name: scope, route: route, scope: scope} }
	with := func(r largeRequest, query, body string) largeRequest {
		r.query, r.body = query, literal(body)
		return r
	}
	backup := fmt.Sprintf(`{"to": %q, "verify": true`, backups)
	return []largeRequest{
		{name: "hashes", route: "POST /v1/{scope}/known", scope: vectorScope, body: asJSON(func() any { return object{"hashes": listOf(limits.Hashes, hashOf)} })},
		with(on("GET /v1/{scope}/source", longScope), "id=large", ""),
		with(on("GET /v1/{scope}/source", vectorScope), "id=large", ""),
		with(on("GET /v1/{scope}/source", wideScope), "id=large", ""),
		on("GET /v1/{scope}/export", longScope),
		on("GET /v1/{scope}/export", wideScope),
		on("GET /v1/{scope}/sources", shopScope),
		on("GET /v1/{scope}/changes", shopScope),
		on("GET /v1/{scope}/status", shopScope),
		on("GET /v1/{scope}/timeline", shopScope),
		on("GET /v1/{scope}/settings", shopScope),
		with(on("POST /v1/{scope}/check", longScope), "", fmt.Sprintf(`{"find": %q}`, strings.Repeat("z", limits.Find))),
		with(on("POST /v1/{scope}/repair", longScope), "", `{"confirm": true}`),
		on("POST /v1/{scope}/compact", shopScope),
		with(on("POST /v1/{scope}/reindex", longScope), "", `{"language": "german", "promote": false}`),
		on("GET /v1/{scope}/reindex", longScope),
		on("DELETE /v1/{scope}/reindex", longScope),
		with(on("POST /v1/{scope}/backup", longScope), "", backup+"}"),
		with(on("POST /v1/_backup", ""), "", backup+`, "scopes": ["long", "wide", "vectors", "shop"]}`),
		on("PUT /v1/{scope}/refs/{name}", shopScope),
		on("GET /v1/{scope}/refs/{name}", shopScope),
		on("GET /v1/{scope}/refs", shopScope),
		with(on("POST /v1/{scope}/promote", shopScope), "", `{"from": "branch"}`),
		on("DELETE /v1/{scope}/refs/{name}", shopScope),
		on("DELETE /v1/{scope}", ""),
		on("POST /v1/{scope}/end", ""),
		on("GET /v1", ""),
		with(on("POST /v1/_tokens", ""), "", `{"scopes": ["shop"]}`),
		on("GET /v1/_plugins", ""),
		on("POST /v1/_plugins/reload", ""),
		on("GET /v1/_cluster", ""),
		on("GET /openapi.json", ""),
		on("GET /metrics", ""),
	}
}
