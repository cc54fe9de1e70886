package server

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func repeat[T any](n int, item func(i int) T) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = item(i)
	}
	return all
}

// text has n bytes but fewer characters, since lengths are in bytes.
func text(n int) string { return strings.Repeat("é", n/2) + strings.Repeat("x", n%2) }

func upsertWith(pairs ...any) object { return with(words("a", "r", "x"), pairs...) }

func sectionWith(pairs ...any) object {
	return upsertWith("sections", []object{with(section("s"), pairs...)})
}

// limitCases gives, for each limit, a request of size n.
var limitCases = []struct {
	route, path string
	most        int
	request     func(n int) object
}{
	{"upsert", "source", 1024, func(n int) object { return upsertWith("source", text(n)) }},
	{"delete", "source", 1024, func(n int) object { return object{"source": text(n)} }},
	{"upsert", "revision", 128, func(n int) object { return upsertWith("revision", text(n)) }},
	{"upsert", "sections[0].id", 256, func(n int) object { return sectionWith("id", text(n)) }},
	{"upsert", "at", 40, func(n int) object { return upsertWith("at", text(n)) }},
	{"upsert", "sections[0].at", 40, func(n int) object { return sectionWith("at", text(n)) }},
	{"upsert", "space.model", 128, func(n int) object { return with(apple, "space", with(space, "model", text(n))) }},
	{"upsert", "space.version", 128, func(n int) object { return with(apple, "space", with(space, "version", text(n))) }},
	{"upsert", "title", 2048, func(n int) object { return upsertWith("title", text(n)) }},
	{"upsert", "sections[0].heading", 2048, func(n int) object { return sectionWith("heading", text(n)) }},
	{"upsert", "sections[0].context", 16, func(n int) object { return sectionWith("context", repeat(n, strconv.Itoa)) }},
	{"upsert", "sections[0].context[0]", 512, func(n int) object { return sectionWith("context", []string{text(n)}) }},
	{"upsert", "sections[0].location", 1024, func(n int) object { return sectionWith("location", object{"k": text(n - len(`{"k":""}`))}) }},
	{"upsert", "sections[0].location", 32, func(n int) object {
		return sectionWith("location", json.RawMessage(`{"k":`+strings.Repeat("[", n-4)+strings.Repeat("]", n-4)+"}"))
	}},
	{"upsert", "sections", 50_000, func(n int) object {
		return upsertWith("sections", repeat(n, func(i int) object { return section(strconv.Itoa(i), object{"text": "x"}) }))
	}},
	{"upsert", "chunks", 100_000, func(n int) object {
		chunks := slices.Repeat([]object{{"text": "x"}}, n)
		return upsertWith("sections", []object{section("s", chunks[:n/2]...), section("t", chunks[n/2:]...)})
	}},
	{"upsert", "sections[0].chunks[0].text", 32 << 10, func(n int) object { return words("a", "r", text(n)) }},
	{"upsert", "space.dimensions", 4096, func(n int) object {
		return with(source("a", "r", section("s", chunk("x", 1, slices.Repeat([]float64{1}, n)...))), "space", with(space, "dimensions", n))
	}},
	{"upsert", "fields", 64, func(n int) object {
		fields := object{}
		for i := range n {
			fields[strconv.Itoa(i)] = i
		}
		return upsertWith("fields", fields)
	}},
	{"upsert", "fields", 64, func(n int) object { return upsertWith("fields", object{text(n): 1}) }},
	{"upsert", "fields", 1024, func(n int) object { return upsertWith("fields", object{"k": text(n)}) }},
	{"upsert", "fields", 1024, func(n int) object { return upsertWith("fields", object{"k": []string{text(n)}}) }},
	{"upsert", "fields", 256, func(n int) object { return upsertWith("fields", object{"k": make([]int, n)}) }},
	{"search", "q", 8 << 10, func(n int) object { return object{"q": text(n)} }},
	{"search", "limit", 1000, func(n int) object { return object{"q": "x", "limit": n} }},
	{"search", "fields", 1024, func(n int) object { return object{"q": "x", "fields": object{"k": text(n)}} }},
	{"known", "hashes", 100_000, func(n int) object { return object{"hashes": repeat(n, hash)} }},
	{"batch", "ops", 10_000, func(n int) object {
		return batchOf(repeat(n, func(i int) object { return object{"delete": object{"source": strconv.Itoa(i)}} })...)
	}},
}

func TestEachLimitHoldsOnBothSidesAndIsNamed(t *testing.T) {
	onEachStore(t, func(s *site) {
		for i, limit := range limitCases {
			s.t.Logf("%s: %s", limit.route, limit.path)
			path := fmt.Sprintf("/v1/s%d/%s", i, limit.route)
			r := s.do("POST", path, limit.request(limit.most+1)).fails(400, "invalid", limit.path)
			message := strings.ReplaceAll(r.string("message"), ",", "")
			s.want(strings.Contains(message, strconv.Itoa(limit.most)) || strings.Contains(message, fmt.Sprint(limit.most>>10, " KiB")),
				"%q does not name the limit of %d", message, limit.most)
			s.do("POST", path, limit.request(limit.most)).ok()
		}
	})
}

func TestNamesAreNotEmptyAndHoldNoControlCharacter(t *testing.T) {
	onEachStore(t, func(s *site) {
		for _, name := range []string{"", "a\x00", "a\nb", "\x7f", "\u0085"} {
			s.upsert(upsertWith("source", name)).invalid("source")
			s.post("delete", object{"source": name}).invalid("source")
			s.upsert(upsertWith("revision", name)).invalid("revision")
			s.upsert(sectionWith("id", name)).invalid("sections[0].id")
			s.upsert(with(apple, "space", with(space, "model", name))).invalid("space.model")
			s.upsert(upsertWith("fields", object{name: 1})).invalid("fields")
		}
		s.upsert(upsertWith("fields", object{"$at": 1})).invalid("fields", "$")
		s.put(upsertWith("source", "../a b/é?#%", "fields", object{"a$": 1}))
	})
}

func TestTextMayHoldAnyCharacter(t *testing.T) {
	onEachStore(t, func(s *site) {
		const odd = "apple \x00\x1b\r\n\"\\<b>\u2028\uFEFF🙂"
		s.put(upsertWith("title", odd, "fields", object{"k": odd},
			"sections", []object{with(section("s", chunk(odd, 1)), "heading", odd, "context", []string{odd})}))
		r := s.search("q", odd, "fields", object{"k": odd}, "include", []string{"text", "fields"}).finds("a")
		for _, path := range []string{"title", "heading", "context.0", "text", "fields.k"} {
			r.has("results.0."+path, spell(odd))
		}
	})
}
