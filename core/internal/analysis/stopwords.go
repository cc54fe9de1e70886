package analysis

// Stop words are articles, pronouns, question words, auxiliaries, prepositions
// and conjunctions. They are indexed like any word, so a change to a list needs
// no new Version.

// Words that are as often names or nouns ("may", "us", "won") are left out.
const englishStopWords = `
	a an the this that these those
	all any both each either few more most neither other own same some such
	i me my myself we our ours ourselves you your yours yourself yourselves
	he him his himself she her hers herself it its itself
	they them their theirs themselves
	what which who whom whose when where why how
	am is are was were be been being have has had having do does did doing
	can could might must shall should will would
	about above after against among at before below between by down during for
	from in into of off on onto out over through to under until up upon with
	and as because but if nor or so than though whether while
	again also here just no not once only then there too very
	i'm it's that's there's what's isn't aren't don't doesn't didn't can't
`

const arabicStopWords = `
	هذا هذه ذلك تلك هؤلاء الذي التي الذين كل بعض أنا نحن أنت هو هي هم هما
	ما ماذا من متى أين كيف لماذا كم هل أي كان كانت يكون تكون ليس قد لقد سوف
	في إلى الى على عن مع بين عند حتى منذ بعد قبل فيه فيها له لها به بها
	و أو ثم لكن بل إذا إن أن لأن كما لا لم لن هنا هناك أيضا
`

const danishStopWords = `
	en et den det de denne dette disse alle nogle
	jeg mig min du dig din han ham hans hun hende hendes vi os vores dem deres sig sin sit man
	hvad hvem hvilken hvilket hvilke hvor hvornår hvorfor hvordan
	er var være været har havde have blev bliver kan kunne skal skulle vil ville
	af efter for fra hos i med mellem mod om over på til under ved
	og eller men at som hvis fordi når da end ikke også kun her der så
`

const dutchStopWords = `
	de het een deze dit die dat alle elk
	ik mij me mijn jij je jouw u uw hij hem zij ze haar wij we ons onze hun zich men
	wat wie welk welke waar wanneer waarom hoe
	ben bent is zijn was waren heb heeft hebben had wordt worden werd kan kunnen zal zou moet
	aan bij door in met na naar om onder op over te tegen tot tussen uit van voor
	en of maar als omdat dan dus niet geen ook nog al er hier daar zo
`

const finnishStopWords = `
	tämä tuo se nämä nuo ne tämän sen sitä niiden joka jotka jonka kaikki
	minä sinä hän me te he minun sinun hänen meidän heidän
	mikä mitä minkä kuka ketkä missä mistä mihin milloin miksi miten kuinka
	olen olet on olemme ovat oli olivat olla ollut ei en eivät
	kanssa ennen jälkeen mukaan ilman ja tai vai mutta että jos koska kun kuin sekä myös vain niin
`

const frenchStopWords = `
	le la les un une des du de au aux ce cet cette ces tout tous toute toutes
	je me moi tu te toi il elle on nous vous ils elles se lui eux y en
	mon ma mes ta tes sa ses notre nos votre vos leur leurs
	que qui quoi dont où quel quelle quels quelles quand comment pourquoi combien
	suis es est sont était étaient être ai as a avons avez ont avait avoir
	à après avant avec chez dans entre par pour sans sous sur vers
	et ou mais donc ni si comme ne pas plus aussi très ici là
`

const germanStopWords = `
	der die das des dem den ein eine einer eines einem einen dieser diese dieses diesem diesen alle
	ich mich mir du dich dir er ihn ihm sie es wir uns ihr euch ihnen sich man
	mein meine dein seine seiner seinem seinen ihre ihrer ihrem ihren unser
	was wer wen wem wessen welcher welche welches welchem welchen wo wann warum wie
	bin bist ist sind war waren sein gewesen habe hat haben hatte hatten
	wird werden wurde wurden worden kann können muss soll
	an am auf aus bei beim bis durch für gegen in im ins mit nach ohne über um unter
	von vom vor zu zum zur zwischen
	und oder aber als dass denn ob weil wenn nicht kein keine auch nur noch so hier da dort dann sehr
`

const hungarianStopWords = `
	a az egy ez ezek azok ezt azt minden én te ő mi ti ők aki ami amely amelyek
	ki mit melyik milyen hol mikor miért hogyan hány
	van vannak volt voltak lesz lehet kell nincs
	alatt által előtt között után szerint nélkül meg el be
	és vagy de hogy ha mert mint is nem sem csak már még itt ott így úgy nagyon
`

const irishStopWords = `
	an na seo sin gach mé tú sé sí é í muid sinn sibh siad iad mo do a ár bhur
	cad cé cá conas cathain is ba tá bhí bhfuil raibh beidh níl
	ag ar as chuig chun de den don faoi i idir le leis ó roimh sa san thar trí um
	agus nó ach má dá mar go gur nach ní níor freisin
`

const italianStopWords = `
	il lo la i gli le un uno una questo questa questi queste quello quella tutto tutti
	io mi me tu ti te lui lei noi ci voi vi loro si ne mio mia tuo suo sua suoi sue nostro
	che chi cui cosa quale quali quanto quanti dove quando come perché
	sono è siamo era erano essere fu ho hai ha abbiamo hanno aveva avere
	a al alla allo ai agli alle con da dal dalla dai di del della dello dei degli delle
	in nel nella nei nelle per su sul sulla tra fra e ed o ma se anche non più molto qui
`

const norwegianStopWords = `
	en ei et den det de denne dette disse alle noen
	jeg meg min du deg din han ham hans hun henne hennes vi oss dem deres seg sin sitt man
	hva hvem hvilken hvilket hvilke hvor når hvorfor hvordan
	er var være vært har hadde ha ble blir kan kunne skal skulle vil ville
	av etter for fra hos i med mellom mot om over på til under ved å
	og eller men at som hvis fordi da enn ikke ikkje også bare her der så
`

const portugueseStopWords = `
	o a os as um uma uns umas este esta isto esse essa isso aquele aquela todo todos
	eu me tu te ele ela nós eles elas você se lhe meu minha seu sua seus suas nosso
	que quem qual quais quanto quantos onde quando como porque
	sou é somos são era eram foi foram ser está estão estar tem têm tinha ter há
	ao aos à às até com de do da dos das em no na nos nas entre para por pelo pela sem sobre
	e ou mas nem não também mais muito já aqui
`

const romanianStopWords = `
	un o unui unei niște acest această acești aceste acel acea cel cea cei cele al a ai ale tot toate
	eu tu el ea noi voi ei ele se își lui lor meu său sa
	ce cine care unde când cum cât câte este e sunt era fost fi am are au avea va vor
	cu de din după fără în între la pe pentru peste prin spre sub
	și sau dar că să dacă ca nici nu mai doar foarte aici
`

const russianStopWords = `
	этот эта это эти этого этой тот та то те весь вся все который которая которое которые
	я меня мне ты тебя он его ему она её ей оно мы нас нам вы вас вам они их им себя свой мой наш
	что кто чем какой какая какое какие где куда когда почему как сколько
	быть был была было были будет есть
	без в во для до за из к ко между на над о об от по под после перед при про с со у через
	и а но или если чтобы потому ли бы же не ни нет также тоже только уже ещё очень здесь там так
`

const spanishStopWords = `
	el la lo los las un una unos unas este esta esto estos estas ese esa eso todo todos
	yo me tú te él ella nosotros nos ellos ellas usted se le les mi mis tu su sus nuestro
	que qué quien quién cual cuál cuáles cuánto cuántos donde dónde cuando cuándo como cómo
	soy es somos son era eran fue fueron ser está están estar he ha han había hay
	a al con contra de del desde en entre hacia hasta para por sin sobre
	y e o u pero ni si porque no también más muy ya aquí
`

const swedishStopWords = `
	en ett den det de denna detta dessa alla några
	jag mig min du dig din han honom hans hon henne hennes vi oss ni dem deras sig sin sitt man
	vad vem vilken vilket vilka var när varför hur
	är vara varit har hade ha blev blir kan kunde ska skulle vill
	av efter för från hos i med mellan mot om över på till under vid
	och eller men att som eftersom då än inte också bara här där så
`

const tamilStopWords = `
	ஒரு இந்த அந்த இது அது இவை அவை எல்லா நான் நாம் நாங்கள் நீ நீங்கள் அவன் அவள் அவர் அவர்கள் என் தன் அதன்
	என்ன யார் எது எந்த எங்கே எப்போது ஏன் எப்படி உள்ள உள்ளது இருந்தது இருக்கும் ஆகும் இல்லை
	இருந்து வரை பற்றி மூலம் மற்றும் அல்லது ஆனால் என்று என என்ற மேலும் மிகவும் இங்கே அங்கே
`

const turkishStopWords = `
	bir bu şu o bunlar onlar her bazı tüm bütün ben sen biz siz benim senin onun bizim
	ne kim hangi nerede neden niçin nasıl kaç mı mi mu mü nedir
	idi olan olarak oldu olur değil için ile gibi kadar göre önce sonra
	ve veya ya ama fakat çünkü eğer ki de da ise hem daha çok en
`
