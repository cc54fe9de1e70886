# The written half of /openapi.json. For each row of the table in package ops, its parameters, request, answer,
# right and failures are generated, and what stands here is laid over them: objects are merged, a null removes a
# generated key, and any other value replaces it. "!limit Name" is the number of that wire.Limit.
openapi: 3.1.0
info:
  title: searchd
  version: "1"
  license: {name: Apache-2.0, identifier: Apache-2.0}
  description: >-
    Hybrid search. A scope is an independent index. It holds sources (documents), which have sections, which have chunks.
    A search returns sections, each ranked by its best chunk. Lengths are limited in UTF-8 bytes, so a string within its
    maxLength may still be too long. Answers may gain keys: ignore those you do not know. An operation's x-right names
    what the caller must be allowed to do.
servers: [{url: /}]
security: [{bearer: []}]
tags: [{name: Searching}, {name: Writing}, {name: Reading}, {name: Scopes}, {name: Refs}, {name: Upkeep}, {name: Server}, {name: Page}]

# These two are not served. A path with a {scope} has these parameters, unless it lists its own.
x-scoped:
  - &scope {$ref: "#/components/parameters/scope"}
  - &ref {$ref: "#/components/parameters/ref"}
# Any operation of the table may fail so.
x-failures: &failures
  "400": {$ref: "#/components/responses/Invalid"}
  "401": {$ref: "#/components/responses/Unauthorized"}
  "403": {$ref: "#/components/responses/Forbidden"}
  "404": {$ref: "#/components/responses/NotFound"}
  "409": {$ref: "#/components/responses/Conflict"}
  "410": {$ref: "#/components/responses/Ended"}
  "413": {$ref: "#/components/responses/TooLarge"}
  "422": {$ref: "#/components/responses/PluginFailed"}
  "429": {$ref: "#/components/responses/Busy"}
  "500": {$ref: "#/components/responses/Fault"}
  "503": {$ref: "#/components/responses/Unavailable"}
  "507": {$ref: "#/components/responses/Full"}

paths:
  /v1/{scope}/search:
    post:
      operationId: search
      tags: [Searching]
      summary: Find sections
      requestBody:
        content:
          application/json:
            example: {q: steep tea, limit: 5, filter: {lang: en}, facets: [lang], count: true, include: [text, fields, highlights, marks, scores, explain]}
      responses:
        "200":
          description: The hits, best first. A missing scope has none.
          content:
            application/json:
              example:
                results:
                  - &hit {rank: 1, source: tea.md, section: brewing, revision: "7", title: Tea, heading: Brewing, context: [], at: null,
                     location: {line: 12}, snippet: Steep for three minutes., score: 0.0164, signals: [lexical]}
                version: 1
                took_us: 85
  /v1/_search:
    post:
      operationId: searchScopes
      tags: [Searching]
      summary: Search several scopes as one
      requestBody:
        content:
          application/json:
            example: {scopes: [notes, work], q: tea}
      responses:
        "200":
          description: The hits that one scope would give if it held all their sources.
          content:
            application/json:
              example: {results: [{<<: *hit, scope: notes}], scopes: [{scope: notes, version: 1}, {scope: work, version: 0}], took_us: 310}
  /v1/_searches:
    post:
      operationId: searches
      tags: [Searching]
      summary: Make several searches in one request
      description: Each has the rights, the filter, the rate and the limits that it would have alone.
      requestBody:
        content:
          application/json:
            example: {searches: [{scope: notes, q: tea}, {scope: notes, ref: gone, q: tea}]}
      responses:
        "200":
          description: For each search, in order, its answer or its error.
          content:
            application/json:
              example: {answers: [{results: [*hit], version: 1, took_us: 310}, {error: not_found, message: 'ref: scope "notes" has no ref "gone"'}]}

  /v1/{scope}/upsert:
    post:
      operationId: upsert
      tags: [Writing]
      summary: Write one whole source
      description: Once answered, the source is durable and searchable. The first write creates the scope.
      requestBody:
        content:
          application/json:
            examples:
              text:
                summary: A text for searchd to cut
                value: {source: coffee.md, media_type: text/markdown, text: "# Coffee\nGrind it fresh.", fields: {lang: en}}
              sections:
                summary: Your own sections
                value: &source
                  source: tea.md
                  revision: "7"
                  title: Tea
                  fields: {lang: en}
                  sections: [{id: brewing, heading: Brewing, location: {line: 12}, chunks: [{text: Steep for three minutes.}]}]
      responses:
        "200":
          description: Written, or already at that revision.
          content:
            application/json:
              example: &written {source: tea.md, revision: "7", written: true, chunks: 1, version: 1}
  /v1/{scope}/file:
    put:
      operationId: putFile
      tags: [Writing]
      summary: Write a file of any format
      description: A file of records, such as a CSV, becomes one source for each record, in one commit.
      parameters:
        - {name: source, required: true, description: The id. Its extension gives the format., schema: {type: null, $ref: "#/components/schemas/SourceID"}, example: milk.md}
        - {name: fields, description: "A JSON object of fields for each of the file's sources, as in an upsert."}
        - {name: chunker, description: As in an upsert.}
        - {name: encoding, description: "That of a text that is not UTF-8 and declares none, such as windows-1250."}
        - {name: id_column, description: The column of a record's id.}
        - {name: title_column, description: The column of a record's title.}
        - {name: text_column, description: The column of a record's text.}
        - {name: embed, description: "With later, the answer comes once the file is found by words. Its vectors follow.", schema: {enum: [now, later]}}
      requestBody: &file
        content:
          application/octet-stream:
            example: "# Milk\nWarm it gently."
      responses:
        "200":
          description: As for an upsert.
          content:
            application/json:
              example: {<<: *written, source: milk.md}
  /v1/{scope}/patch:
    post:
      operationId: patch
      tags: [Writing]
      summary: Change fields of one source, or of all that pass a filter
      description: Nothing is embedded, and the revision stays.
      requestBody:
        content:
          application/json:
            examples:
              source: {value: {source: tea.md, fields: {price: 4.5, sale: null}}}
              filter: {value: {filter: {lang: en}, fields: {reviewed: true}}}
      responses:
        "200":
          description: Whether anything changed, and how many sources were found.
          content:
            application/json:
              example: {patched: true, count: 1, version: 7}
  /v1/{scope}/delete:
    post:
      operationId: delete
      tags: [Writing]
      summary: Remove one source, or all that pass a filter
      requestBody:
        content:
          application/json:
            examples:
              source: {value: {source: old.md}}
              filter: {value: {filter: {year: {$lt: 2020}}}}
      responses:
        "200":
          description: Whether anything was removed.
          content:
            application/json:
              example: &deleted {source: old.md, deleted: true}
  /v1/{scope}/batch:
    post:
      operationId: batch
      tags: [Writing]
      summary: Upsert, patch and delete in one commit
      requestBody:
        content:
          application/json:
            example: {ops: [{upsert: *source}, {delete: {source: old.md}}]}
      responses:
        "200":
          description: Every operation's own answer, in order.
          content:
            application/json:
              example: {outcome: committed, version: 1, results: [*written, *deleted]}
  /v1/{scope}/known:
    post:
      operationId: known
      tags: [Writing]
      summary: Ask which vectors are stored
      requestBody:
        content:
          application/json:
            example: {hashes: &hashes [a9f74d1ec36ebdeb2da3f6e5868090cd2a2d20b3dcca7b62f60304b1d3d9ef42]}
      responses:
        "200":
          description: The hashes that have a vector on a live chunk, sorted and distinct.
          content:
            application/json:
              example: {known: *hashes}

  /v1/{scope}/sources:
    get:
      operationId: listSources
      tags: [Reading]
      summary: List sources in byte order
      parameters:
        - {name: after, description: The last page's next.}
        - &limit {name: limit, description: The size of a page., schema: {default: !limit Page}}
        - {name: stale, description: Only those cut by another chunker than the scope would use now.}
        - {name: chunker, description: "With stale, the chunker to compare with in place of the scope's."}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              example: {sources: [&listed {source: tea.md, revision: "7", at: null, chunks: 1}], next: null}
  /v1/{scope}/source:
    get:
      operationId: getSource
      tags: [Reading]
      summary: Read one source, or one of its sections
      parameters:
        - {name: id, required: true, schema: {type: null, $ref: "#/components/schemas/SourceID"}, example: tea.md}
        - {name: section, description: The id of the only section to give.}
        - {name: vectors, description: False leaves the vectors out., schema: {type: boolean, default: true}}
      responses:
        "200":
          description: The upsert that reproduces it.
          content:
            application/json:
              example: {<<: *source, space: null}
  /v1/{scope}/export:
    get:
      operationId: export
      tags: [Reading]
      summary: Read every source, from one snapshot
      responses:
        "200":
          description: JSON Lines, each an Upsert. An export that fails midway ends with an Error, and its body is left unfinished.
          content:
            application/x-ndjson:
              example: |
                {"source":"tea.md","revision":"7","space":null,"origin":{"language":"english","sources":1},"sections":[]}
  /v1/{scope}/changes:
    get:
      operationId: listChanges
      tags: [Reading]
      summary: List the live sources written after a version
      parameters:
        - {name: after, description: A version., example: 0}
        - {name: cursor, description: The last page's next.}
        - *limit
      responses:
        "200":
          description: One page, by version and then id. A deleted source leaves no trace.
          content:
            application/json:
              example: {sources: [{<<: *listed, version: 1}], next: null, version: 1}
  /v1/{scope}/timeline:
    get:
      operationId: timeline
      tags: [Reading]
      summary: List recent commits
      responses:
        "200":
          description: The commits that changed the ref, newest first.
          content:
            application/json:
              example: {commits: [{version: 1, time: "2026-03-01T09:00:00.25Z", upserts: 1, deletes: 0}]}

  /v1/{scope}/refs:
    get:
      operationId: listRefs
      tags: [Refs]
      summary: List branches and tags
      responses:
        "200":
          description: main, then the rest in byte order.
          content:
            application/json:
              example:
                refs: [&main {name: main, kind: branch, version: 7, sources: 120, chunks: 480, space: null, language: english, behind: false}]
  /v1/{scope}/refs/{name}:
    parameters:
      - *scope
      - {name: name, in: path, required: true, schema: &name {type: string, minLength: 1, maxLength: !limit RefName}, example: trial}
      - *ref
    put:
      operationId: createRef
      tags: [Refs]
      summary: Make a branch or a tag
      requestBody:
        content:
          application/json:
            example: {kind: branch, from: main}
      responses: &oneRef
        "200":
          description: The ref.
          content:
            application/json:
              example: {<<: *main, name: trial, from: main}
    get:
      operationId: getRef
      tags: [Refs]
      summary: Read a branch or a tag
      responses: *oneRef
    delete:
      operationId: deleteRef
      tags: [Refs]
      summary: Delete a branch or a tag
      responses:
        "200":
          description: Whether there was one.
          content:
            application/json:
              example: {name: trial, deleted: true}
  /v1/{scope}/promote:
    post:
      operationId: promote
      tags: [Refs]
      summary: Give main another ref's content
      requestBody:
        content:
          application/json:
            example: {from: trial}
      responses:
        "200":
          description: promoted is false if main had that content already.
          content:
            application/json:
              example: {promoted: true, version: 9}

  /v1/{scope}/settings:
    get:
      operationId: getSettings
      tags: [Upkeep]
      summary: Read the settings that are in effect
      responses: &settings
        "200":
          description: What the scope stores, and otherwise what the configuration gives it.
          content:
            application/json:
              example: {searchable: {brand: 3}, synonyms: [[tv, flat screen]], fusion: rrf, language: english,
                        weights: {lexical: 1, semantic: 1, title: 4, heading: 3, context: 2, body: 1, section: 0}}
    put:
      operationId: changeSettings
      tags: [Upkeep]
      summary: Store settings with a scope
      description: Each key that is given replaces the stored one, and null unsets it. A scope that does not exist is made.
      requestBody:
        content:
          application/json:
            example: {synonyms: [[tv, flat screen]], fusion: rrf}
      responses: *settings
  /v1/{scope}/reindex:
    post:
      operationId: startReindex
      tags: [Upkeep]
      summary: Change the embedder or the language in the background
      requestBody:
        content:
          application/json:
            example: {language: french, promote: false}
      responses: &reindexing
        "200":
          description: The latest reindex.
          content:
            application/json:
              example: {state: running, ref: reindex, language: french, promote: false, sources: 120, sources_done: 30, chunks: 480, chunks_done: 115}
    get:
      operationId: getReindex
      tags: [Upkeep]
      summary: Read the progress of a reindex
      responses: *reindexing
    delete:
      operationId: cancelReindex
      tags: [Upkeep]
      summary: Cancel a reindex, and delete its branch
      responses:
        "200":
          description: Whether there was one.
          content:
            application/json:
              example: {cancelled: true}
  /v1/{scope}/compact:
    post:
      operationId: compact
      tags: [Upkeep]
      summary: Merge and erase now
      description: Answers once all that was removed before the request has left storage.
      responses: &status
        "200":
          description: The scope's status.
          content:
            application/json:
              example: {exists: true, sources: 120, chunks: 480, bytes: 210944, space: null, semantic: "off", version: 7, segments: 1,
                        embedder: null, erasure: {pending: false, due_at: null, held_by: []}}
  /v1/{scope}/check:
    post:
      operationId: check
      tags: [Upkeep]
      summary: Verify a scope's files, and look for a word in them
      requestBody:
        content:
          application/json:
            example: {find: steep}
      responses:
        "200":
          description: The report. Damage is part of it, and not an error.
          content:
            application/json:
              example: {ok: true, objects: 2, bytes: 210944, damage: [], orphans: [], found: []}
  /v1/{scope}/repair:
    post:
      operationId: repair
      tags: [Upkeep]
      summary: Save what can be read of a damaged scope, and shed the rest
      description: >-
        It covers every branch and tag, in one commit, and answers once the damaged objects have left storage.
        Without `confirm` it changes nothing.
      requestBody:
        content:
          application/json:
            example: {confirm: true}
      responses:
        "200":
          description: What was dropped and lost, or without `confirm` what would be.
          content:
            application/json:
              example: {dropped_segments: 1, lost_sources: 2, sources: [notes/coffee.md, notes/tea.md]}
  /v1/{scope}/backup:
    post:
      operationId: backup
      tags: [Upkeep]
      summary: Copy a scope to other storage
      requestBody:
        content:
          application/json:
            schema: {properties: {scopes: null}}
            example: {to: /var/backups/searchd}
      responses:
        "200":
          description: The copy is whole.
          content:
            application/json:
              example: &copy {scope: notes, state: live, version: 7, objects: 2, bytes: 210944, sent: 2, sent_bytes: 210944, pruned: 0}
  /v1/_backup:
    post:
      operationId: backupScopes
      tags: [Upkeep]
      summary: Copy several scopes, or all
      requestBody:
        content:
          application/json:
            example: {to: /var/backups/searchd, scopes: [notes]}
      responses:
        "200":
          description: The scopes that were copied, and those that failed.
          content:
            application/json:
              example: {scopes: [*copy], failed: []}

  /v1:
    get:
      operationId: listScopes
      tags: [Scopes]
      summary: List scopes in byte order
      parameters:
        - {name: after, description: The last page's next.}
        - *limit
      responses:
        "200":
          description: One page. Dropped and ended scopes are left out.
          content:
            application/json:
              example: {scopes: [notes, work], next: null}
  /v1/{scope}/status:
    get:
      operationId: status
      tags: [Scopes]
      summary: Read counts, space and version
      responses: *status
  /v1/{scope}:
    parameters: &doomed
      - {name: scope, in: path, required: true, schema: &scopeName {$ref: "#/components/schemas/ScopeName"}, example: scratch}
      - *ref
    delete:
      operationId: drop
      tags: [Scopes]
      summary: Remove all of a scope's content, in every ref
      responses:
        "200":
          description: Whether it had any. The next write starts afresh.
          content:
            application/json:
              schema: {properties: {ended: null}}
              example: {dropped: true}
  /v1/{scope}/end:
    parameters: *doomed
    post:
      operationId: end
      tags: [Scopes]
      summary: Drop a scope, and refuse its writes for ever
      responses:
        "200":
          description: It has ended. This cannot be undone.
          content:
            application/json:
              schema: {required: [ended, dropped]}
              example: {ended: true, dropped: true}

  /v1/_tokens:
    post:
      operationId: mintToken
      tags: [Server]
      summary: Sign a short-lived token for a browser
      requestBody:
        content:
          application/json:
            schema: {required: [scopes], properties: {scopes: {type: array}}}
            example: {scopes: [notes], filter: {lang: en}, expires_in: 600}
      responses:
        "200":
          description: A JSON Web Token.
          content:
            application/json:
              example: {token: HEADER.CLAIMS.SIGNATURE, expires_at: "2026-03-01T09:10:00Z"}
  /v1/_plugins:
    get:
      operationId: listPlugins
      tags: [Server]
      summary: List the plugins
      responses:
        "200":
          description: What is loaded, and since when.
          content:
            application/json:
              example:
                plugins:
                  - {name: transcript, kind: chunker, module: transcript.wasm, abi: 1, pinned: false, trusted: false, allow_hosts: [], secrets: [],
                     sha256: a9f74d1ec36ebdeb2da3f6e5868090cd2a2d20b3dcca7b62f60304b1d3d9ef42}
                loaded_at: "2026-03-01T09:00:00Z"
  /v1/_plugins/cut:
    post:
      operationId: cut
      tags: [Server]
      summary: Show how a chunker cuts a file, and store nothing
      parameters:
        - {name: source, required: true, description: The file's name. Its extension gives the format., schema: {minLength: 1}, example: milk.md}
        - {name: chunker, schema: {default: auto}}
        - {name: embedder, description: "The model that counts the tokens, which are otherwise estimated."}
        - {name: max_tokens, description: "The room for a chunk. By default the model's window, or 512."}
      requestBody: *file
      responses:
        "200":
          description: One document, or one for each of the first 100 records.
          content:
            application/json:
              example:
                max_tokens: 512
                documents: [{source: milk.md, media_type: text/markdown, title: Milk, sections: [{id: milk, chunks: [{text: Warm it gently.}], tokens: [4]}]}]
                more: false
  /v1/_plugins/reload:
    post:
      operationId: reload
      tags: [Server]
      summary: Read the configuration again
      responses:
        "200":
          description: The plugins that changed, and the settings that wait for a restart.
          content:
            application/json:
              example: {changed: [transcript], needs_restart: []}
  /v1/_cluster:
    get:
      operationId: cluster
      tags: [Server]
      summary: Show the nodes of the cluster, and which hold some scopes
      parameters:
        - {name: scopes, description: "Up to 100 names, with commas between them.", example: notes}
      responses:
        "200":
          description: What the node that answers knows. Outside a cluster both lists are empty.
          content:
            application/json:
              example:
                nodes: [{name: a, url: "http://10.0.0.7:8080", self: true, state: up, differs: []}]
                scopes: [{scope: notes, owner: a, replicas: []}]
  /v1/_node/step:
    post:
      operationId: searchStep
      tags: [Server]
      summary: Do one step of a search that spans nodes
      description: Only nodes may ask each other this.
      requestBody:
        content:
          application/json:
            schema: {additionalProperties: null, properties: {query: {$ref: null, type: object}}}
            example: {query: {scopes: [notes], q: tea}, step: e30=}
      responses:
        "200":
          description: A reply that only the node that asked can read.
          content:
            application/json:
              example: {reply: e30=}
  /v1/_node:
    get:
      operationId: nodeState
      tags: [Server]
      summary: Ask a node of a cluster whether it wants requests
      description: Only nodes may ask each other this.
      responses:
        "200":
          description: The node's own state.
          content:
            application/json:
              example: {storage: true, aside: false, uses: [a, b, c]}

  # The routes from here on are outside the table, and are described in full.
  /healthz:
    get:
      operationId: health
      tags: [Server]
      summary: Ask whether the server is alive
      security: []
      responses:
        "200":
          description: busy is true until the scan at start-up, erasures and drops have finished.
          content:
            application/json:
              schema: {type: object, required: [ok, busy], properties: {ok: &boolean {type: boolean}, busy: *boolean}}
              example: {ok: true, busy: false}
        <<: &publicFailures
          "400": {$ref: "#/components/responses/Invalid"}
          "429": {$ref: "#/components/responses/Busy"}
          "500": {$ref: "#/components/responses/Fault"}
  /metrics:
    get:
      operationId: metrics
      tags: [Server]
      summary: Read the metrics, with a key to all scopes
      responses:
        "200":
          description: Prometheus's text format.
          content: {text/plain: {schema: &string {type: string}, example: "searchd_open_scopes 2\n"}}
        <<: *failures
  /debug/pprof/{name}:
    get:
      operationId: profile
      tags: [Server]
      summary: Take a profile, as an admin of all scopes
      parameters:
        - {name: name, in: path, required: true, schema: {type: string, minLength: 1}, example: heap, description: "heap, allocs, goroutine, threadcreate, or profile for the CPU."}
        - {name: seconds, in: query, schema: {type: integer, minimum: 1, maximum: 120}, description: How long to sample the CPU. The default is 30.}
      responses:
        "200":
          description: A file for go tool pprof.
          content: {application/octet-stream: {example: a gzipped protocol buffer}}
        <<: *failures
  /openapi.json:
    get:
      operationId: describe
      tags: [Server]
      summary: Read this description
      responses:
        "200":
          description: An OpenAPI document.
          content:
            application/json:
              schema: {type: object}
              example: {openapi: 3.1.0, info: {title: searchd, version: "1"}, paths: {}}
        <<: *failures
  /mcp:
    post:
      operationId: mcp
      tags: [Server]
      summary: Send a message of the Model Context Protocol
      description: Streamable HTTP with no session. The tools are search, read_source and list_scopes, with the caller's rights.
      parameters:
        - {name: Accept, in: header, required: true, schema: {type: string, enum: ["application/json, text/event-stream"]}}
      requestBody:
        required: true
        content:
          application/json:
            schema: &rpc {type: [object, array], description: JSON-RPC 2.0 of at most 1 MiB.}
            example: {jsonrpc: "2.0", id: 1, method: tools/call, params: {name: list_scopes, arguments: {}}}
      responses:
        <<: *failures
        "200":
          description: The result or the error of a call.
          content:
            application/json:
              schema: *rpc
              example: {jsonrpc: "2.0", id: 1, result: {content: [{type: text, text: '{"scopes":["notes"]}'}], structuredContent: {scopes: [notes]}}}
        "202": {description: The message was a notification.}
        "400": &rpcRefusal
          description: "`invalid`, or an error of JSON-RPC."
          content: {application/json: {schema: {type: object}, example: {error: invalid, message: not a message of the Model Context Protocol}}}
        "404": *rpcRefusal
        "413": {$ref: "#/components/responses/TooLarge"}
    get:
      operationId: mcpStream
      tags: [Server]
      summary: Learn that there is no stream of events
      responses:
        <<: *failures
        "405":
          description: Always, which is how the protocol says so.
          headers: {Allow: {required: true, schema: *string}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}, example: {error: invalid, message: /mcp has no stream of events}}}
  /ui:
    get:
      operationId: toPage
      tags: [Page]
      summary: Go to the web page
      security: []
      responses:
        "302":
          description: To /ui/.
          headers: {Location: {required: true, schema: *string}}
          content: {application/json: {schema: {type: object}, example: {}}}
        <<: *publicFailures
  /ui/:
    get:
      operationId: page
      tags: [Page]
      summary: Open the web page
      security: []
      responses:
        "200":
          description: The page, which asks for a token.
          content: {text/html: &html {schema: *string, example: "<!doctype html>"}}
        <<: *publicFailures
  /ui/{name}:
    get:
      operationId: pageFile
      tags: [Page]
      summary: Read a file of the web page
      security: []
      parameters: [{name: name, in: path, required: true, schema: {type: string, minLength: 1}, example: style.css}]
      responses:
        "200":
          description: The file.
          content:
            text/html: *html
            text/css: {schema: *string, example: "body { margin: 0 }"}
            text/javascript: {schema: *string, example: "export {};"}
            image/svg+xml: {schema: *string, example: "<svg/>"}
        "404": {$ref: "#/components/responses/NotFound"}
        <<: *publicFailures

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer, description: "The server's token, a key, or a signed token."}

  parameters:
    scope: {name: scope, in: path, required: true, schema: *scopeName, example: notes}
    ref: {name: ref, in: query, description: The branch or tag to work on., schema: {<<: *name, default: main}, example: main}

  responses:
    Invalid:
      description: "`invalid`: a broken form or limit, or a request that arrived incomplete."
      content:
        application/json:
          schema: &error {$ref: "#/components/schemas/Error"}
          example: {error: invalid, message: "sections[0].chunks[2].text: must be a string, not a number"}
    Unauthorized:
      description: "`unauthorized`: the token is missing or wrong."
      headers: {WWW-Authenticate: {required: true, schema: *string}}
      content: {application/json: {schema: *error, example: {error: unauthorized, message: the token is missing or wrong}}}
    Forbidden:
      description: "`forbidden`: the key or the token lacks the right."
      content: {application/json: {schema: *error, example: {error: forbidden, message: this key may not write to the scope}}}
    NotFound:
      description: "`not_found`: no such route, source or ref, or the wrong method."
      content: {application/json: {schema: *error, example: {error: not_found, message: the scope has no such source}}}
    Conflict:
      description: "Stored state refuses it: `conflict`, `space_changed`, `missing_vectors`, `hash_conflict`, `ref_exists`, `ref_in_use` or `read_only`."
      content: {application/json: {schema: *error, example: {error: conflict, message: the source has another revision, current: "8"}}}
    Ended:
      description: "`ended`: the scope takes no more writes."
      content: {application/json: {schema: *error, example: {error: ended, message: the scope was ended}}}
    TooLarge:
      description: "`too_large`: the body is over 64 MiB, or over what the server has room for."
      content: {application/json: {schema: *error, example: {error: too_large, message: the body is over 64 MiB}}}
    PluginFailed:
      description: "`plugin_failed`: a chunker or an embedder refused the input, or broke."
      content: {application/json: {schema: *error, example: {error: plugin_failed, message: the chunker refused the text}}}
    Busy:
      description: "`busy`: nothing was done. Try again."
      headers: &retry {Retry-After: {required: true, description: Seconds to wait., schema: {type: integer, minimum: 0}}}
      content: {application/json: {schema: *error, example: {error: busy, message: other writes have all the memory}}}
    Fault:
      description: "`engine`, a fault in searchd, or `corrupt`, damage to this scope's stored bytes."
      content: {application/json: {schema: *error, example: {error: engine, message: the server failed; its log has the detail}}}
    Unavailable:
      description: "`storage`, `fenced`, `embedder_unavailable` or `unavailable`. After `ambiguous` the write may have been committed: send it again."
      headers: *retry
      content: {application/json: {schema: *error, example: {error: unavailable, message: the search took too long, reason: timeout}}}
    Full:
      description: "`full`: the disk or a quota has no room. Nothing was written."
      content: {application/json: {schema: *error, example: {error: full, message: the disk is full}}}

  schemas:
    ScopeName: {type: string, pattern: "^[a-z0-9][a-z0-9_-]{0,127}$"}
    SourceID: {type: string, minLength: 1, maxLength: !limit SourceID}
    Error:
      type: object
      required: [error, message]
      properties:
        error:
          type: string
          description: What programs should test.
          enum: [invalid, unauthorized, forbidden, not_found, conflict, space_changed, missing_vectors, hash_conflict, ref_exists, ref_in_use, read_only,
                 ended, too_large, plugin_failed, busy, engine, corrupt, storage, fenced, ambiguous, embedder_unavailable, unavailable, full]
        message: {type: string, description: The cause and the fix. Its wording may change.}
        current: {description: "The source's revision, or the scope's space.", anyOf: [*string, {$ref: "#/components/schemas/Space"}, &null {type: "null"}]}
        hashes: {type: array, items: *string, description: The chunks that need a vector.}
        reason: {type: string, description: "Why it is unavailable, or `model_changed` with `space_changed`."}
        scopes: {type: array, items: *string, description: The followed scopes that are not covered.}
    Vector:
      description: Finite numbers, or base64 of little-endian float32, as many as the space has dimensions.
      anyOf: [{type: array, maxItems: !limit Dimensions, items: &number {type: number}}, *string, *null]
    Value: {anyOf: [*string, *number, *boolean]}
    NumberOrNull: {type: [number, "null"]}
    Ranges:
      type: [object, "null"]
      description: "Ascending bounds for each of some fields. [50, 100] counts the matching sources under 50, from 50 and under 100, and from 100 on."
      maxProperties: !limit Fields
      additionalProperties: {type: array, minItems: 1, maxItems: !limit RangeBounds, items: *number}
    Rerank:
      description: How many of the first hits the scope's reranker orders anew. True is 30, or limit if that is more.
      anyOf: [*boolean, {type: integer, minimum: 0, maximum: !limit Results}, *null]
    Fields:
      type: [object, "null"]
      description: Metadata. A key has 1 to 64 bytes, and does not start with $. In a write, nested objects become keys joined by dots.
      additionalProperties:
        anyOf: [&value {$ref: "#/components/schemas/Value"}, {type: array, maxItems: !limit FieldItems, items: *value}, *null, {$ref: "#/components/schemas/Fields"}]
    Filter:
      type: [object, "null"]
      description: Keeps what meets every entry. A key is a field, $source, $title or $at, with a value to equal or with operators.
      properties:
        $and: &filters {type: array, minItems: 1, items: &filter {$ref: "#/components/schemas/Filter"}}
        $or: *filters
        $not: *filter
      additionalProperties: {anyOf: [*value, {$ref: "#/components/schemas/Operators"}]}
    Operators:
      type: object
      additionalProperties: false
      minProperties: 1
      properties:
        {$eq: *value, $ne: *value, $gt: *value, $gte: *value, $lt: *value, $lte: *value,
         $in: &values {type: array, maxItems: !limit FilterValues, items: *value}, $nin: *values, $prefix: *string, $exists: *boolean}

    # Each of these is generated from the Go struct of its name. A struct that is not listed is written out where it is used.
    Space: {description: Says which vectors are comparable. Two are equal when all three keys are.}
    Upsert:
      description: A whole source, with either text or sections.
      anyOf: [{required: [text]}, {required: [sections]}]
      # The decoder requires cut_by.chunker and origin.language, but testdata/frozen promises a description that does not.
      properties:
        cut_by: {required: null}
        origin: {required: null, properties: {language: {type: [string, "null"]}}}
    Section: {}
    Chunk: {}
    EmbedderRecord: {description: Who made a scope's vectors.}
    UpsertResult: {}
    FileResult: {}
    Delete: {description: Names either a source or a filter.}
    DeleteResult: {}
    Patch: {description: Names either a source or a filter.}
    PatchResult: {}
    Batch: {}
    BatchResult:
      properties:
        results:
          items: {type: null, properties: null, oneOf: [{$ref: "#/components/schemas/UpsertResult"}, {$ref: "#/components/schemas/DeleteResult"}, {$ref: "#/components/schemas/PatchResult"}]}
    Query: {description: "Needs something to search by, a filter or a sort."}
    JointQuery: {properties: {min_position: null, min_version: null}}
    Answer: {}
    JointAnswer: {}
    Searches: {}
    Search: {description: A query with the scope or the scopes that it is for.}
    Answers:
      properties:
        answers:
          items:
            type: null
            properties: null
            anyOf: [{$ref: "#/components/schemas/Answer"}, {$ref: "#/components/schemas/JointAnswer"}, {$ref: "#/components/schemas/Error"}]
    Hit: {}
    FieldMarks:
      type: object
      description: The searchable fields that hold any of the query's words. A string has its ranges, and an array those of each item.
      additionalProperties:
        anyOf:
          - &ranges {type: array, items: {type: array, minItems: 2, maxItems: 2, items: {type: integer, minimum: 0}}}
          - {type: array, items: *ranges}
    LegShare: {description: What one leg adds to a hit's score.}
    SourcesPage: {}
    ChangesPage: {}
    Commit: {}
    Ref: {}
    ScopeSettings: {}
    SettingsChange: {}
    ReindexStatus: {}
    Status:
      description: A scope that does not exist has only exists, and perhaps coverage and indexing.
      required: [exists]
    CheckReport: {}
    ScopeCopy: {}
    CutResult: {}
    Plugin: {}
