package builtin

import "cmp"

// earlierBuilds maps the digest of a chunker to that of a released build from the same code.
// Their bytes differ only because the SDK has since gained what they do not use.
var earlierBuilds = map[string]string{
	"307c5f045923d9ec52f08a13df140cb10bfd6a060c8657964edad6601d3b5363": "52ce1f184734a1c39da6b95200646a0857b5bcb99f9249d0fd3b5fa0e62781c8", // code
	"ac8904e3ee15d0eac3c74234c5a624ce478a08267f5849b7eeacf9dced6af7b5": "f24a579d37a9a61100771d370aefad95bd6daefd44ef6d359f27377350995783", // plain
}

// Identity returns the digest by which sources remember a module. A new one makes them stale.
func Identity(digest string) string { return cmp.Or(earlierBuilds[digest], digest) }
