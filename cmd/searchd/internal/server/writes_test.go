package server

import (
	"fmt"
	"strings"
	"testing"
)

func batchOf(all ...object) object { return object{"ops": append([]object{}, all...)} }

func TestUpsertReplacesTheWholeSource(t *testing.T) {
	onEachStore(t, func(s *site) {
		r := s.upsert(source("a", "r1", section("s", chunk("apple", 1, 1, 0, 0), chunk("pear", 1)), section("t", chunk("plum", 2, 0, 1, 0))))
		r.is(fmt.Sprintf(`{"source":"a","revision":"r1","written":true,"chunks":3,"version":%v}`, s.version()))
		s.put(source("a", "r2", section("u", chunk("quince", 2))))
		s.search("q", "apple pear plum quince").finds("a").has("results.0.section", `"u"`).has("results.0.revision", `"r2"`)
	})
}

func TestFirstStepOfAnUpsertThatAppliesDecides(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.put(apple)
		// This fails every step; each line below mends the one that decided.
		u := with(source("a", "r1", section("s", chunk("pear", 9))), "replaces", "r0", "space", with(space, "model", "other"), "at", strings.Repeat("x", 41))
		s.upsert(u).invalid("at")
		u = with(u, "at", nil)
		s.upsert(u).fails(409, "space_changed").has("current", spell(space))
		u = with(u, "space", space)
		s.upsert(u).ok().has("written", "false").has("chunks", "0").has("revision", `"r1"`)
		u = with(u, "revision", "r2")
		s.upsert(u).fails(409, "conflict").has("current", `"r1"`)
		u = with(u, "replaces", "r1")
		s.upsert(u).fails(409, "missing_vectors").has("hashes", spell([]string{hash(9)}))
		s.search("q", "apple pear").has("results.*.snippet", `["apple"]`)
		s.put(with(u, "sections", []object{section("s", chunk("pear", 1))}))
	})
}

func TestFirstWritePinsAllThreeKeysOfTheSpace(t *testing.T) {
	onEachStore(t, func(s *site) {
		bare := object{"model": "m", "dimensions": 3}
		s.put(with(apple, "space", bare), with(source("b", "r"), "space", with(bare, "version", nil)), object{"source": "c", "sections": []object{}})
		for _, other := range []any{nil, space, with(bare, "version", ""), with(bare, "model", "M"), with(bare, "dimensions", 4)} {
			s.upsert(with(source("d", "r"), "space", other)).fails(409, "space_changed").has("current", `{"model":"m","dimensions":3,"version":null}`)
		}
		s.do("POST", "/v1/w/upsert", words("a", "r1", "x")).ok()
		s.do("POST", "/v1/w/upsert", apple).fails(409, "space_changed").has("current", "null")
	})
}

func TestRefusedFirstWriteCreatesAndPinsNothing(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.upsert(with(apple, "replaces", "r0")).fails(409, "conflict").has("current", "null")
		s.upsert(source("a", "r1", section("s", chunk("x", 3), chunk("x", 2), chunk("x", 1, 1, 0, 0)), section("t", chunk("x", 3)))).
			fails(409, "missing_vectors").has("hashes", spell([]string{hash(2), hash(3)}))
		s.wantNothing()
		s.put(words("a", "r1", "x"))
	})
}

func TestReplacesGuardsUpsertAndDelete(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.put(with(apple, "replaces", ""))
		s.upsert(with(apple, "revision", "r2", "replaces", "")).fails(409, "conflict").has("current", `"r1"`)
		s.post("delete", object{"source": "a", "replaces": "r0"}).fails(409, "conflict").has("current", `"r1"`)
		s.post("delete", object{"source": "a", "replaces": "r1"}).is(`{"source":"a","deleted":true}`)
		s.post("delete", object{"source": "a"}).is(`{"source":"a","deleted":false}`)
		s.search("q", "apple").finds()
		s.put(with(apple, "replaces", ""))
	})
}

func TestEmptyUpsertKeepsItsRevisionAcrossRestart(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.put(apple, source("a", "r2"))
		s.restart()
		s.search("q", "apple").finds()
		s.get("sources").has("sources", `[{"source":"a","revision":"r2","at":null,"chunks":0}]`)
		s.upsert(source("a", "r2")).ok().has("written", "false")
		s.put(with(apple, "revision", "r3", "replaces", "r2"))
	})
}

func TestChunkTakesTheVectorOfAnyLiveChunkWithItsHash(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.put(apple, source("a", "r2", section("s", chunk("other words", 1))), source("b", "r1", section("s", chunk("yet others", 1))))
		s.post("delete", object{"source": "a"}).ok()
		s.nearest(1, 0, 0).finds("b").has("results.0.scores.semantic", "1")
		s.post("delete", object{"source": "b"}).ok()
		s.upsert(source("c", "r1", section("s", chunk("x", 1)))).fails(409, "missing_vectors")
	})
}

func TestScopeFirstWrittenWithASpaceHasNoEmbedder(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.restartWith("letters")
		s.put(with(apple, "space", object{"model": "letters", "dimensions": 3}))
		s.upsert(object{"source": "b", "sections": []object{section("s", chunk("x", 2))}}).fails(409, "missing_vectors")
		s.search("q", "apple x").has("results.*.signals", `[["lexical"]]`)

		s.do("POST", "/v1/w/upsert", words("a", "r1", "x")).ok()
		s.do("GET", "/v1/w/status", nil).has("semantic", `"off"`).has("embedder", "null")
	})
}

func TestTextIsCutAndEmbeddedByTheScopesPlugins(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.restartWith("letters")
		u := object{"source": "a.md", "media_type": "text/markdown", "text": "# Guide\n\n## Install\n\nxxx\n\n## Remove\n\nyyy\n"}
		revision := s.upsert(u).ok().has("written", "true").string("revision")
		s.upsert(u).ok().has("written", "false").has("revision", spell(revision))
		s.get("status").has("embedder.name", `"letters"`).has("embedder.model", `"letters"`).has("space.model", `"letters"`)
		s.search("q", "y", "mode", "semantic").has("results.0.heading", `"Remove"`)
		s.search("q", "xxx").has("results.0.heading", `"Install"`).has("results.0.signals", `["lexical","semantic"]`)
		s.upsert(with(u, "chunker", "unheard-of")).invalid("unheard-of")
	})
}

func TestMissingModelIsAnErrorAndNeverWordsOnly(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.restartWith("missing")
		s.upsert(object{"source": "a", "sections": []object{section("s", chunk("x", 1))}}).fails(503, "embedder_unavailable")
		s.wantNothing()
	})
}

func TestBrokenFormOfAnUpsertIsNamedByItsPath(t *testing.T) {
	onEachStore(t, func(s *site) {
		inChunk := func(pairs ...any) object {
			return source("a", "r", section("s", with(chunk("x", 1, 1, 0, 0), pairs...)))
		}
		for _, bad := range []string{hash(1)[1:], hash(1) + "0", strings.ToUpper(hash(10)), "g" + hash(1)[1:]} {
			s.upsert(inChunk("hash", bad)).invalid("sections[0].chunks[0].hash")
		}
		for _, bad := range []any{[]int{1, 0}, []int{1, 0, 0, 0}, "AACAPw==", "AADAfwAAAAAAAAAA" /* NaN */, "AACAfwAAAAAAAAAA" /* infinity */} {
			s.upsert(inChunk("vector", bad)).invalid("sections[0].chunks[0].vector")
		}
		s.upsert(with(apple, "space", nil)).invalid("vector")
		s.upsert(source("a", "r", section("s"), section("s"))).invalid("sections[1].id")
		s.upsert(with(apple, "text", "x")).invalid("text", "sections")
		s.upsert(object{"source": "a"}).invalid("text", "sections")
		s.upsert(with(apple, "Title", "x")).invalid("Title")
		s.post("upsert", `{"source":"a","source":"b","sections":[]}`).invalid("source", "twice")
		s.post("upsert", "{\"source\":\"\xff\",\"sections\":[]}").invalid("source", "UTF-8")
		s.wantNothing()

		// The request's own space says how long a vector is, so this is no 400.
		s.put(apple)
		s.upsert(with(inChunk("vector", []int{1, 0}), "space", with(space, "dimensions", 2))).fails(409, "space_changed")
	})
}

func TestBatchIsOneCommitOrNone(t *testing.T) {
	onEachStore(t, func(s *site) {
		s.put(words("a", "r1", "apple"))
		before := s.version()
		add, remove := object{"upsert": words("b", "r1", "apple")}, object{"delete": object{"source": "a"}}
		s.post("batch", batchOf(add, remove, object{"upsert": with(words("c", "r1", "x"), "replaces", "r0")})).fails(409, "conflict", "ops[2]")
		s.post("batch", batchOf(add, object{"upsert": words("", "r1", "x")})).invalid("ops[1].upsert.source")
		s.post("batch", batchOf(add, object{})).invalid("ops[1]")
		s.post("batch", batchOf(with(add, "delete", remove["delete"]))).invalid("ops[0]")
		s.search("q", "apple").finds("a")

		s.post("batch", batchOf(add, remove)).is(fmt.Sprintf(`{"outcome":"committed","version":%v,"results":[
			{"source":"b","revision":"r1","written":true,"chunks":1,"version":%[1]v},{"source":"a","deleted":true}]}`, before+1))
		s.search("q", "apple").finds("b")
		s.post("batch", batchOf(add, remove)).ok().has("outcome", `"no_change"`).has("version", fmt.Sprint(before+1))
	})
}

func TestStreamAndSequenceMakeARetrySafe(t *testing.T) {
	onEachStore(t, func(s *site) {
		batch := with(batchOf(object{"upsert": words("a", "r1", "apple")}), "stream", "feed", "sequence", 0)
		first := s.post("batch", batch).ok().has("outcome", `"committed"`)
		s.put(words("a", "r2", "pear"))
		s.restart()
		s.post("batch", batch).ok().has("outcome", `"reconciled"`).has("results", spell(at(first.value, "results")))
		s.post("batch", with(batch, "ops", []object{{"delete": object{"source": "a"}}})).fails(409, "hash_conflict")
		s.post("batch", with(batch, "sequence", nil)).invalid("stream", "sequence")
		s.search("q", "pear").finds("a")
	})
}
