package server

import "testing"

func TestSettingsAreSetByKeyAndUnsetByNull(t *testing.T) {
	onEachStore(t, func(s *site) {
		const usual = `{"searchable": {}, "synonyms": [], "fusion": "rrf", "language": "english",
			"weights": {"lexical": 1, "semantic": 1, "title": 4, "heading": 3, "context": 2, "body": 1, "section": 0}}`
		put := func(body string) reply { return s.do("PUT", "/v1/s/settings", body) }
		s.get("settings").is(usual)
		s.get("status").is(`{"exists": false}`)
		put(`{"searchable": {"brand": 3}, "synonyms": [["tv", "flat screen"]], "language": "french"}`).ok()
		put(`{"fusion": "score", "weights": {"title": 9}}`).ok().has("searchable", `{"brand": 3}`)
		s.restart()
		all := s.get("settings").ok().has("synonyms", `[["tv", "flat screen"]]`).has("weights.title", "9").has("weights.body", "1").has("language", `"french"`)
		put(spell(all.value)).is(spell(all.value))

		put(`{"synonyms": [["tv"]]}`).invalid("synonyms[0]")
		put(`{"embedder": "none"}`).invalid("unknown key")
		s.do("PUT", "/v1/s/settings?ref=draft", `{}`).invalid("every ref")
		put(`{"searchable": null, "synonyms": null, "fusion": null, "weights": null, "language": null}`).is(usual)
	})
}
