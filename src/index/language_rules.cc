// The stemmer and the stop words of each language: its articles, pronouns, prepositions,
// conjunctions and auxiliary verbs. A change here changes the tokens of stored indexes.
#include <array>

#include "index/language.h"

namespace hopgraph {
namespace {

constexpr auto kLanguageRules = std::to_array<LanguageRules>({
    {"en", "porter",
     "a about above after again against all am an and any are aren't as at be because been "
     "before being below between both but by can't cannot could couldn't did didn't do does "
     "doesn't doing don't down during each few for from further had hadn't has hasn't have "
     "haven't having he he'd he'll he's her here here's hers herself him himself his how how's "
     "i i'd i'll i'm i've if in into is isn't it it's its itself let's me more most mustn't my "
     "myself no nor not of off on once only or other ought our ours ourselves out over own "
     "same shan't she she'd she'll she's should shouldn't so some such than that that's the "
     "their theirs them themselves then there there's these they they'd they'll they're "
     "they've this those through to too under until up very was wasn't we we'd we'll we're "
     "we've were weren't what what's when when's where where's which while who who's whom why "
     "why's with won't would wouldn't you you'd you'll you're you've your yours yourself "
     "yourselves"},
    {"ar", "arabic",
     "في من إلى الى على عن مع و أو او ثم أن ان إن لا ما لم لن قد هو هي هم هذا هذه ذلك تلك الذي "
     "التي الذين كان كانت كل بعد قبل بين عند حتى إذا لكن"},
    {"bg", nullptr,
     "а аз ако без бе беше в във ви вие го да до е за и из или им как като ли ме ми на не ни "
     "ние но от по при с са се си сме със съм те ти то това този той тя че ще"},
    {"ca", nullptr,
     "a al als amb com d de del dels el ell ella els em en és es et ha han hi ho i jo l la les "
     "li més ni no o per però que què se ser seu seva si són també tu un una unes uns"},
    {"cs", nullptr,
     "a aby ale ani až bez by byl byla bylo být co do i já jak jako je jeho její jen jsem jsou "
     "k kde když ke která které který na nad ne nebo o od on ona po pod pro při s se si ta tak "
     "ten to u už v ve z za ze že"},
    {"da", "danish",
     "af alle at blev da de dem den denne der det dette dig din du efter eller en er et for "
     "fra ham han hans har havde hun hvad hvis hvor i ikke jeg med men mig min når og også om "
     "op os over på sig sin skal som til ud under var vi vil være"},
    {"de", "german",
     "aber alle als also am an auch auf aus bei bin bis bist da damit dann das dass daß dein "
     "dem den denn der des dich die dies diese diesem diesen dieser dieses dir doch dort du "
     "durch ein eine einem einen einer eines er es euch für gegen hab habe haben hat hatte "
     "hier ich ihm ihn ihnen ihr ihre im in ins ist ja jede jeder kann kein keine man mein "
     "meine mich mir mit nach nicht noch nun nur ob oder ohne sehr sein seine sich sie sind so "
     "über um und uns unser unter vom von vor war waren was weil welche wenn werden wie wir "
     "wird wo zu zum zur zwischen"},
    {"el", nullptr,
     "ο η το οι τα του της των τον την τους τις και κι να θα δεν μη με σε στο στη στην στον "
     "στα για από απο προς ως αν αλλά αλλα ή είναι ειναι που πως ότι οτι αυτό αυτή αυτός ένα "
     "μια"},
    {"es", "spanish",
     "a al algo ante como con contra cual cuando de del desde donde durante e el él ella ellas "
     "ellos en entre era eran es esa ese eso esta está están estas este esto estos fue ha han "
     "hasta hay la las le les lo los más me mi mis mucho muy nada ni no nos nosotros o otra "
     "otro para pero poco por porque que qué quien se ser sí sin sobre son soy su sus también "
     "te ti todo todos tu tú tus un una uno unos y ya yo"},
    {"eu", nullptr,
     "al baina bat batzuk da dira du dute edo ere eta ez gu han hau hemen hori hura ni nola "
     "non nor zen zer zu zuek zuen"},
    {"fa", nullptr,
     "و در به از که را با این آن برای تا یا هم نیز اما اگر است بود شد هست یک هر بر من تو او ما "
     "شما آنها می ها"},
    {"fi", "finnish",
     "ei eivät en et että he hän ja jo joka jos jotka kanssa koska kuin kun me mikä minä mitä "
     "mukaan mutta myös ne niin nyt ole olen oli olivat olla on ovat se sekä sen sinä tai te "
     "tuo tämä vaan vai vaikka"},
    {"fr", "french",
     "à ai as au aux avait avec avez avons c ce ceci cela ces cet cette d dans de des du elle "
     "elles en es est et étaient était été êtes eux il ils j je l la le les leur leurs lui m "
     "ma mais me même mes moi mon n ne nos notre nous on ont ou par pas pour qu que quel "
     "quelle qui s sa sans se ses soi sommes son sont suis sur t ta te tes toi ton tu un une "
     "vos votre vous y"},
    {"ga", nullptr,
     "a ach ag agus an ar as ba chuig chun de den do don é faoi go gur i í iad in is le leis "
     "mar mé mo na ná nach ní nó ó sa sé sí siad sinn tá thar tú um"},
    {"gl", nullptr,
     "a ao aos as co coa como con da das de do dos e é el ela en era este esta eu foi hai mais "
     "me na nas nin no non nos o os ou para pero polo por que se sen seu súa un unha xa"},
    {"hi", "hindi",
     "और एक इस उस का कि की के को तक तो था थी थे न नहीं ने पर भी में मैं यह या ये वह वे से हम "
     "ही हूँ है हैं हो जो लिए"},
    {"hu", "hungarian",
     "a az ahol aki akkor ami amely azt be csak de egy el én és ez ezt fel ha hanem hogy is "
     "itt ki le lesz már meg még mert mi mint nem ő ők ott sem te ti után vagy van vannak volt"},
    {"hy", nullptr,
     "այդ այլ այն այս դու դուք եմ են ենք ես եք է էի էին էր ի իսկ իր կամ հետ համար մեջ մենք մի "
     "նա նաև նրա նրանք որ որը ու վրա և"},
    {"id", nullptr,
     "ada adalah akan aku anda atau bahwa belum dalam dan dari dengan di dia ia ini itu jika "
     "juga kami kamu karena ke kita mereka oleh pada para saya sebagai sudah telah tetapi "
     "tidak untuk yang"},
    {"it", "italian",
     "a ad agli ai al alla alle allo anche che chi ci come con da dai dal dalla degli dei del "
     "della delle dello di dove e è ed era fra gli ha hanno ho i il in io l la le lei lo loro "
     "lui ma mi mia mio ne negli nei nel nella nelle noi non o per perché più quella quello "
     "questa questo se si sono su sua sul sulla suo ti tra tu un una uno vi voi"},
    {"ja", nullptr, ""},
    {"ko", nullptr, ""},
    {"nl", "dutch",
     "aan al als ben bij dan dat de der deze die dit door dus een en er geen had heb hebben "
     "heeft hem het hier hij hoe hun ik in is ja je kan maar me men met mij mijn na naar niet "
     "nog nu of om omdat ons ook op over te toen tot u uit van voor want waren was wat we werd "
     "wie wij wordt zal ze zich zij zijn zo zou"},
    {"no", "norwegian",
     "alle at av ble da de deg dem den denne der det dette din du eller en er et etter for fra "
     "ha hadde han hans har hun hva hvis hvor i ikke jeg kan med meg men min mot når og også "
     "om opp oss over på seg sin skal som så til ut var ved vi vil være å"},
    {"pt", "portuguese",
     "a à ao aos as às até com como da das de dela dele do dos e é ela elas ele eles em entre "
     "era essa esse esta está este eu foi há isso isto já lhe mais mas me meu minha muito na "
     "não nas nem no nos nós num numa o os ou para pela pelo por qual quando que quem são se "
     "sem seu seus só sua suas também te tem tu um uma você"},
    {"ro", "romanian",
     "a acea acest această ai al ale am ar are au ca că care ce cu cum da dacă dar de din după "
     "ea ei el ele era este eu fi fost iar în între la le lor lui mai ne noi nu o pe pentru "
     "prin sa să sau se și şi sunt tu un unei unui voi"},
    {"ru", "russian",
     "а без бы был была были было быть в вам вас во вот все вы где да даже для до его ее ей "
     "если есть еще же за и из или им их к как когда кто ли меня мне мы на над нас не нет ни "
     "но ну о об он она они от по под при про с со так там то тоже только тут ты у уже чем что "
     "чтобы это этот я"},
    {"sv", "swedish",
     "alla att av blev de dem den denna deras det detta dig din du där då efter eller en ett "
     "från för ha hade han hans har hon hur här i inte jag kan man med men mig min mot ni nu "
     "när och om oss på sig sin som så till under upp ut vad var vara vi vid är över"},
    {"tr", "turkish",
     "ama ancak bazı ben bir biz bu çok çünkü da daha de değil diye en gibi hem hep her hiç "
     "için ile ise kadar ki kim mı mi mu mü nasıl ne neden o olan olarak onlar sen siz şey şu "
     "tüm ve veya ya"},
    {"zh", nullptr, ""},
});

}  // namespace

const LanguageRules* FindLanguageRules(std::string_view code) {
  for (const LanguageRules& rules : kLanguageRules) {
    if (rules.code == code) return &rules;
  }
  return nullptr;
}

}  // namespace hopgraph
