package server

import "testing"

func TestAPatchSetsAndRemovesFieldsAndKeepsTheRevision(t *testing.T) {
	onEachStore(t, func(s *site) {
		first := with(apple, "fields", object{"price": 3, "sale": true, "size": object{"w": 1, "h": 2}})
		s.put(first)
		s.post("patch", object{"source": "a", "fields": object{"price": 2.5, "sale": nil, "size": object{"h": nil}}}).is(`{"patched":true,"count":1,"version":2}`)
		s.post("patch", object{"source": "b", "fields": object{"price": 1}}).is(`{"patched":false,"count":0,"version":2}`)
		s.post("patch", object{"source": "a", "fields": object{"price": 1}, "replaces": "r0"}).fails(409, "conflict").has("current", `"r1"`)
		s.post("patch", object{"source": "a"}).invalid("fields")
		s.restart()
		s.get("source?id=a").has("fields", `{"price":2.5,"size.w":1}`).has("revision", `"r1"`)

		s.upsert(first).ok().has("written", "false").has("differs", "true")
		s.upsert(with(first, "replaces", "r1")).fails(409, "conflict").has("current", `"r1"`)
		s.post("batch", batchOf(object{"patch": object{"filter": object{"size.w": 1}, "fields": object{"price": 9}}})).
			has("results", `[{"patched":true,"count":1,"version":3}]`)
		s.search("q", "apple", "filter", object{"price": 9}).has("version", "3")
	})
}
