"""How the web spells links: the lists and patterns behind `links.py`."""

import re

YOUTUBE = "youtube.com"
YOUTUBE_VIDEO = re.compile(
    r"(?:youtu\.be/|/(?:shorts|embed|live|v)/|[?&]v=)(?!videoseries|live_stream)([\w-]{11})(?![\w-])", re.ASCII
)

_SISTERS = {
    "abcnews.com": "abcnews.go.com",
    "aljazeera.com": "english.aljazeera.net",
    "bbc.com": "bbc.co.uk",
    "businessinsider.com": "insider.com",
    "cnn.com": "edition.cnn.com us.cnn.com",
    "dailymail.co.uk": "dailymail.com",
    "dw.com": "dw.de",
    "espn.com": "espn.go.com",
    "huffpost.com": "huffingtonpost.com",
    "reddit.com": "old.reddit.com new.reddit.com np.reddit.com",
    "reuters.com": "af.reuters.com ca.reuters.com in.reuters.com uk.reuters.com",
    "theguardian.com": "guardian.co.uk",
    "theregister.com": "theregister.co.uk",
    "threads.com": "threads.net",
    "wsj.com": "online.wsj.com",
    "x.com": "twitter.com",
    YOUTUBE: "youtu.be youtube-nocookie.com",
}
SISTER_HOSTS = {sister: main for main, sisters in _SISTERS.items() for sister in sisters.split()}

OPAQUE_HOSTS = frozenset({"news.google.com", "feedproxy.google.com", "feeds.feedburner.com"})

# A label that leaves a domain behind it: not the `amp` of amp.dev, nor the `mobile` of mobile.co.uk.
EDITION_LABEL = re.compile(r"(?<![^.])(?:m|mobile|mobil|amp|www\d?)\.(?=[^.]+\.)(?!(?:co|com|org|net)\.\w\w$)")

AMP_CACHE = re.compile(
    r"(?:(?:google(?:\.com?)?\.\w+|bing\.com)/amp|(?:[\w-]+\.)?(?:cdn\.ampproject\.org|bing-amp\.com)/[cv])/(?:s/)?"
)
ENCODED_QUERY = re.compile("%3F[^?]*$", re.IGNORECASE)
AMP_IN_PATH = re.compile(
    r"""
    /amp/1$
    | ^/cnn(?=/\d{4}/)
    | (?:/platform)?/(?:amp|amphtml|amp\.html?)(?=/|$)
    | \.amp(?=$|\.\w+$)
    | [-_]amp(?=$|\.html?$)
    | (?<=/)amp_(?=[a-z]+/)
    """,
    re.VERBOSE,
)
INDEX_FILE = re.compile(r"/(?:index|default)\.(?:s?html?|php|aspx?|jsp|cfm)$")
INDEX_SCRIPT = re.compile(r"/(?:index|default)\.(?:php|aspx?|jsp|cfm)(?:;|$)")
SESSION_IN_PATH = re.compile(r";(?:jsessionid|phpsessid|sid)=[^/;]*|/\([SAF]\(\w+\)\)(?=/)", re.IGNORECASE)

ENCODED_DELIMITER = re.compile("%(23|25|26|3F)", re.IGNORECASE)

HEADLINE_PATH = re.compile(
    r"""
    (?: [^\W_](?:-[^\W_]++){4}                                        # a slug of five words
    | /(?:19|20)\d\d/\d\d?/(?:[\w-]++/){0,3}[^\W_]++-[^\W_]++  # a date, and a slug
    )[^/]*+$
    """,
    re.VERBOSE,
)
"""A path that can hardly be more than one article's."""
ARTICLE_PATH = re.compile(
    r"""
    [^\W_](?:[-_+,\ ]+[^\W_]++){3}            # a slug of four words
    | \d{5}                                  # a long number
    | /(?:19|20)\d\d/(?:\d\d?|[a-z]{3})/[^/]   # a dated folder
    | /(?=[^/]{0,40}\d[a-zA-Z])(?=[^/]{0,40}[a-zA-Z]\d)[a-zA-Z\d]{8}   # a code of letters and digits
    | [\u0e00-\u0eff\u3040-\u9fff]{8}          # a title in a script without spaces
    """,
    re.VERBOSE,
)

SHORT_SLUG = re.compile(r"[^\W_]-[^\W_]+-[^\W_]")
SCRIPT = re.compile(r"(?:\.(?:php\d?|aspx?|jsp|cgi|cfm|pl|do|action)|/cgi(?:-bin)?/[^/]*)$", re.IGNORECASE)
GENERIC_PAGE = re.compile(
    r"|.*?[/_-](?:view|read|show|display|print|watch|search|detail|article|story|news|item|post|page|doc).*",
    re.IGNORECASE,
)
"""The last part of a path that is likely to serve many articles."""

# The patterns below match the start of `name=value`.

_SESSION = r"""
    (?:\w*sess(?:ion)?_?id\w*|\w*csid|zenid|cfid|cftoken)=
    | (?:s|sid|sess|session)=(?=[^-]*\d)[a-z\d]{24,}$
"""
SESSION_PARAMETER = re.compile(_SESSION, re.VERBOSE | re.IGNORECASE)

_CONTENT = (
    "art|article|artikel|story|news|post|page|item|entry|video|doc|document|content|release|event|episode|node|topic"
)
_NAMED_ID = rf"""
    (?:id|p|no|nr|num|idx|idxno|slug|doi|file)=.
    | (?!(?:page|content|topic|news|video)=\D*$)(?:{_CONTENT})[-_]?(?:id|no|nr|num|number|key|code|slug)?=.
"""
_ID = rf"""
    {_NAMED_ID}
    | (?:v|q|title|url)=.
    | (?:\w*id|id_?\w+|i|seq|\w+\[\w+\])=(?:\d+|[\da-f]{{8}}(?:-[\da-f]{{4}}){{3}}-[\da-f]{{12}})$
"""
NAMED_ID_PARAMETER = re.compile(rf"(?!post_id)(?:{_NAMED_ID})", re.VERBOSE | re.IGNORECASE)
ID_PARAMETER = re.compile(_ID, re.VERBOSE | re.IGNORECASE)
ID_LIKE_PARAMETER = re.compile(
    rf"""
    {_ID}
    | \w*(?:id|key|name)=.
    | \D*\d                          # any digit
    | [^=]+=(?:$|(?:\w+[-/ ]){{2}})   # a name alone, or a slug
    """,
    re.VERBOSE | re.IGNORECASE,
)
ANY_PARAMETER = re.compile(".")

NOISE_PARAMETER = re.compile(
    rf"""
    {_SESSION}
    | [^=]*(?:utm|campaign|cmp|tracking|trk|clid|click|share|partner|affiliate|subscriber|newsletter|unlocked)[^=]*=
    | (?:at|wt|mc|ga|sr|ss|dc|cn|fb|itm|elq|amp)(?:[-_.][^=]*)?=
    | (?:\w*_)?(?:ref|referr?er|referral|source|src|medium|via|from|origin)(?:_\w*)?=(?!\d{{3,}}$)
    | (?:user|link|segment|instance|regi|nl|e?mail|member|visitor|comment|_unique)_?id=
    | (?:cnd|ic|intc|mb|x|ta|sr|hp|aff|ad|sfmc)_?id=
    | (?:maca|rss|feed|feedtype|feedname|emc|fsrc|ftag|gift|si|sh|st|gi|ito|_r|_gl|usqp|guccounter|guce_\w+|reflink)=
    | mod=(?:rss|hp|e2|djem|\w*(?:share|feed|home|lead))
    | (?:output|outputtype|format|type|view|service)=amp(?:$|-)
    | (?:sfnsn|__twitter_impression)=
    | (?:m=[01]|page=1)$
    | =$
    """,
    re.VERBOSE | re.IGNORECASE,
)
