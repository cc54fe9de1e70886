package builtin

import "cmp"

// earlierBuilds maps the digest of a chunker to that of a released build from the same code.
// Their bytes differ only because the SDK has since gained what no chunker calls.
var earlierBuilds = map[string]string{
	"85866fc8224b26c305f320250abab8c931aa1b4e05547340e051a83fa1095b72": "52ce1f184734a1c39da6b95200646a0857b5bcb99f9249d0fd3b5fa0e62781c8", // code
	"43a4bd181b1c9b8a213c9b3c81d233c999a3b118b91c29387a6abf286b7586ec": "632f6d3fcc289b33c5a1b73e196804a96bed95cac21e07c2f9cc0cee19ca19ef", // html
	"5a945e4bf959eee4c8c4912fd7015e1a158ebcad3a2fac9f40fea1fd656d368d": "adc91c7dc0c78556ba7a2fa8caa627867d85272a92cf53d7bd0676ad00eb10a5", // markdown
	"4568d73b297b49e5b1373c0ff687e2926178e75ad1a68bd18ef8880c5f5cee15": "f24a579d37a9a61100771d370aefad95bd6daefd44ef6d359f27377350995783", // plain
}

// Identity returns the digest by which sources remember a module. A new one makes them stale.
func Identity(digest string) string { return cmp.Or(earlierBuilds[digest], digest) }
