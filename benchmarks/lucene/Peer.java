import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.LowerCaseFilter;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.miscellaneous.ASCIIFoldingFilter;
import org.apache.lucene.analysis.snowball.SnowballFilter;
import org.apache.lucene.analysis.standard.StandardTokenizer;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;
import org.apache.lucene.codecs.lucene104.Lucene104Codec;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.StringField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.StoredFields;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.PhraseQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.search.TopScoreDocCollectorManager;
import org.apache.lucene.search.similarities.BM25Similarity;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.MMapDirectory;
import org.tartarus.snowball.ext.EnglishStemmer;

/** Lucene's side of the text benchmarks. internal/text/peer.go describes the commands. */
public final class Peer {
  private static final JsonFactory JSON = new JsonFactory();
  private static final Analyzer ANALYZER =
      new Analyzer() {
        @Override
        protected TokenStreamComponents createComponents(String field) {
          var words = new StandardTokenizer();
          var folded = new ASCIIFoldingFilter(new LowerCaseFilter(new PartsFilter(words)));
          return new TokenStreamComponents(words, new SnowballFilter(folded, new EnglishStemmer()));
        }
      };

  private static final int BATCH = 10_000;

  private record Load(Path corpus, Path index, String layout, int threads) {}

  /** The fields of one document, which a thread fills again and again. */
  private static final class Paragraph {
    final Field id = new StringField("id", "", Field.Store.YES);
    final Field title = new TextField("title", "", Field.Store.YES);
    final Field heading = new TextField("heading", "", Field.Store.YES);
    final Field text = new TextField("text", "", Field.Store.YES);
    final List<Field> fields;

    Paragraph(String layout) {
      boolean bodyOnly = layout.equals("body") || layout.equals("service");
      fields = bodyOnly ? List.of(id, text) : List.of(id, title, heading, text);
    }

    List<Field> read(String line) throws IOException {
      try (JsonParser parser = JSON.createParser(line)) {
        parser.nextToken();
        for (String name; (name = parser.nextFieldName()) != null; ) {
          Field field =
              switch (name) {
                case "id" -> id;
                case "title" -> title;
                case "heading" -> heading;
                default -> text;
              };
          field.setStringValue(parser.nextTextValue());
        }
      }
      return fields;
    }
  }

  public static void main(String[] args) throws Exception {
    switch (args[0]) {
      case "build" -> {
        // One thread keeps the corpus's order, which makes postings smaller and skipping better.
        var load = new Load(Path.of(args[1]), Path.of(args[2]), args[3], 1);
        try (IndexWriter writer = writer(load)) {
          if (load.layout.equals("service")) {
            update(load, writer, 1);
            update(load, writer, 10);
          } else {
            add(load, writer, Long.MAX_VALUE);
            writer.forceMerge(1);
          }
        }
      }
      case "time" -> {
        var load = new Load(Path.of(args[1]), Path.of(args[2]), "fields", Integer.parseInt(args[3]));
        time(load, 100_000); // for the JIT compiler
        System.out.println(time(load, Long.MAX_VALUE));
      }
      case "serve" -> serve(Path.of(args[1]));
      default -> throw new IllegalArgumentException("unknown command " + args[0]);
    }
  }

  private static IndexWriter writer(Load load) throws IOException {
    var config = new IndexWriterConfig(ANALYZER);
    config.setOpenMode(IndexWriterConfig.OpenMode.CREATE).setRAMBufferSizeMB(1024).setUseCompoundFile(false);
    config.setSimilarity(new BM25Similarity(false)); // Parts count in a length, as in searchd and Tantivy.
    config.getMergePolicy().setNoCFSRatio(0);
    if (load.layout.equals("small")) {
      config.setCodec(new Lucene104Codec(Lucene104Codec.Mode.BEST_COMPRESSION));
    }
    return new IndexWriter(new MMapDirectory(load.index), config);
  }

  /** Returns the nanoseconds to a committed, open index, and how many documents it has. */
  private static String time(Load load, long lines) throws Exception {
    long start = System.nanoTime();
    try (IndexWriter writer = writer(load)) {
      add(load, writer, lines);
      writer.commit();
      try (DirectoryReader reader = DirectoryReader.open(writer.getDirectory())) {
        return (System.nanoTime() - start) + " " + reader.numDocs();
      }
    }
  }

  private static void add(Load load, IndexWriter writer, long lines) throws Exception {
    var left = new AtomicLong(lines);
    try (BufferedReader in = Files.newBufferedReader(load.corpus);
        var pool = Executors.newFixedThreadPool(load.threads)) {
      Callable<Void> worker =
          () -> {
            var paragraph = new Paragraph(load.layout);
            for (List<String> batch; !(batch = take(in, left)).isEmpty(); ) {
              for (String line : batch) {
                writer.addDocument(paragraph.read(line));
              }
            }
            writer.flushNextBuffer(); // or the commit would flush every thread's buffer in turn
            return null;
          };
      for (var result : pool.invokeAll(Collections.nCopies(load.threads, worker))) {
        result.get();
      }
    }
  }

  private static synchronized List<String> take(BufferedReader in, AtomicLong left) throws IOException {
    var batch = new ArrayList<String>();
    for (String line; batch.size() < 1000 && left.decrementAndGet() >= 0 && (line = in.readLine()) != null; ) {
      batch.add(line);
    }
    return batch;
  }

  /** Writes one paragraph in step, with a commit for each batch. */
  private static void update(Load load, IndexWriter writer, int step) throws IOException {
    var paragraph = new Paragraph(load.layout);
    List<String> lines = Files.readAllLines(load.corpus);
    for (int i = 0; i < lines.size(); i += step) {
      List<Field> fields = paragraph.read(lines.get(i));
      writer.updateDocument(new Term("id", paragraph.id.stringValue()), fields);
      if ((i / step + 1) % BATCH == 0) {
        writer.commit();
      }
    }
  }

  private static void serve(Path index) throws Exception {
    try (Directory directory = new MMapDirectory(index);
        DirectoryReader reader = DirectoryReader.open(directory);
        var pool = Executors.newCachedThreadPool()) {
      var searcher = new IndexSearcher(reader);
      searcher.setQueryCache(null);
      StoredFields stored = reader.storedFields();
      var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
      for (String line; (line = in.readLine()) != null; ) {
        String[] request = line.split("\t");
        String match = request[0], wanted = request[2];
        int k = Integer.parseInt(request[1]);
        var out = new StringBuilder();
        if (Character.isDigit(wanted.charAt(0))) {
          var next = new AtomicInteger(3);
          Callable<Void> client =
              () -> {
                for (int i; (i = next.getAndIncrement()) < request.length; ) {
                  search(searcher, match, request[i], k);
                }
                return null;
              };
          long start = System.nanoTime();
          for (var result : pool.invokeAll(Collections.nCopies(Integer.parseInt(wanted), client))) {
            result.get();
          }
          out.append(System.nanoTime() - start).append('\n');
        } else {
          for (int i = 3; i < request.length; i++) {
            long start = System.nanoTime();
            ScoreDoc[] hits = search(searcher, match, request[i], k);
            out.append(System.nanoTime() - start);
            for (int h = 0; wanted.equals("ids") && h < hits.length; h++) {
              out.append(' ').append(stored.document(hits[h].doc).get("id"));
            }
            out.append('\n');
          }
        }
        System.out.print(out);
        System.out.flush();
      }
    }
  }

  private static ScoreDoc[] search(IndexSearcher searcher, String match, String text, int k) throws IOException {
    // A threshold of k lets it skip at once, with no count of the hits.
    return searcher.search(query(match, terms(text)), new TopScoreDocCollectorManager(k, k)).scoreDocs;
  }

  private static List<String> terms(String text) throws IOException {
    var terms = new ArrayList<String>();
    try (TokenStream stream = ANALYZER.tokenStream("text", text)) {
      CharTermAttribute term = stream.addAttribute(CharTermAttribute.class);
      stream.reset();
      while (stream.incrementToken()) {
        terms.add(term.toString());
      }
      stream.end();
    }
    return terms;
  }

  private static Query query(String match, List<String> terms) {
    if (match.equals("phrase")) {
      return new PhraseQuery("text", terms.toArray(String[]::new));
    }
    var query = new BooleanQuery.Builder();
    for (String term : terms) {
      query.add(new TermQuery(new Term("text", term)), match.equals("all") ? Occur.MUST : Occur.SHOULD);
    }
    return query.build();
  }
}
