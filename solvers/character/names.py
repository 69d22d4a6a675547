"""What a bone's name says about its job, across the common naming schemes."""

import re
from functools import lru_cache

_WORDS = {
    "thigh": r"thigh|up(per)? ?leg|femur|もも|^足$",
    "shin": r"shin|calf|low(er)? ?leg|knee|tibia|ひざ|膝",
    "foot": r"foot|ankle|足首",
    "toe": r"toe|ball|つま先",
    "upper_arm": r"up(per)? ?arm|shldr|humerus|^arm$|^腕$",
    "forearm": r"fore ?arm|low(er)? ?arm|elbow|ひじ|肘",
    "hand": r"(hand|wrist|手首)$",
    "clavicle": r"clavicle|collar|肩",
    "head": r"(^| )head$|^頭$",
    "eye": r"(^| )eye( ?ball)?$|^目$",
    "pelvis": r"pelvis|hips?$|下半身",
    "thumb": r"thumb|親指",
    "palm": r"palm|metacarpal|carpal",
    "twist": r"twist|\broll\b|捩",
    "tip": r"\b(end|leaf|nub|tip|top|site)\b",
    "helper": r"\b(ik|pole|target|ctrl|control|mch|slot|socket|prop|weapon|heel)\b|handslot",
    "worn": r"hair|skirt|\b(cape|cloak|coat|dress|gown|scarf|weapon|sword|shield)\b|髪|スカート|マント",
    "extra": r"wing|tail|hair|skirt|cape|coat|\bear\b|breast|tentacle|antenna|髪|スカート|マント|尻尾|羽",
}
_NOISE = {
    "l",
    "r",
    "left",
    "right",
    "def",
    "org",
    "b",
    "bip",
    "jnt",
    "joint",
    "bone",
    "j",
    "x",
    "c",
    "m",
    "mid",
    "center",
    "centre",
}


@lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    bare = name.rsplit(":", 1)[-1]
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", bare).lower()
    return tuple(re.findall(r"left|right|左|右|[^\W\d_]+", spaced))


@lru_cache(maxsize=4096)
def meanings(name: str) -> frozenset[str]:
    """The keys of the word table that fit this name."""
    text = " ".join(word for word in _words(name) if word not in _NOISE and word not in "左右")
    return frozenset(meaning for meaning, pattern in _WORDS.items() if re.search(pattern, text))


def side_of(name: str) -> int:
    """+1 for left, -1 for right, 0 when the name does not say."""
    words = set(_words(name))
    return bool(words & {"l", "left", "左"}) - bool(words & {"r", "right", "右"})


def without_prefix(name: str) -> str:
    """The name with no namespace or letter case, to match bones between exports of one rig."""
    return name.rsplit(":", 1)[-1].strip().casefold()


def spoken(name: str) -> str:
    """The name as an animator would say it, without a rigger's mark for the kind of bone."""
    return re.sub(r"^(DEF|ORG)-", "", name)
