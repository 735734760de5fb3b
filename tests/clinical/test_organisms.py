import pytest

from graftwise.clinical.organisms import Organisms
from graftwise.errors import InputError

KNOWN = Organisms()
CONS = "coagulase-negative staphylococci"


def one(text, known=KNOWN):
    (found,) = known.identify(text)
    return found


@pytest.mark.parametrize(
    ("name", "spellings"),
    {
        "Candida krusei": ["Pichia kudriavzevii", "Issatchenkia orientalis", "CKR", "C. krusei"],
        "Candida glabrata": [
            "Nakaseomyces glabratus",
            "N. glabrata",
            "CANDIDA (TORULOPSIS) GLABRATA",
            "CANDIDA (TORULOPSIS) G",
            "Candida glabrata (Nakaseomyces glabratus)",
        ],
        "Candida lusitaniae": ["Clavispora lusitaniae"],
        "Candida auris": ["Candidozyma auris", "crs"],
        "Candida albicans": ["CANDIDA ALBICANS, PRESUMPTIVE IDENTIFICATION", "candida  albicans "],
        "Staphylococcus aureus": [
            "STAPH AUREUS COAG +",
            "sau",
            "S. aureus (MRSA)",
            "POSITIVE FOR METHICILLIN RESISTANT STAPH AUREUS",
        ],
        CONS: [
            "STAPHYLOCOCCUS, COAGULASE NEGATIVE",
            "Coag-neg staph",
            "scn",
            "STAPHYLOCOCCUS, COAGULASE NEGATIVE, PRESUMPTIVELY NOT S. SAPROPHYTICUS",
        ],
        "Staphylococcus cohnii": ["Staphylococcus cohnii ssp. cohnii"],
        "Bacillus": ["BACILLUS SPECIES; NOT ANTHRACIS", "Bacillus spp."],
        "Corynebacterium": ["CORYNEBACTERIUM SPECIES (DIPHTHEROIDS)", "cdp"],
        "Cutibacterium acnes": ["PRESUMPTIVE PROPIONIBACTERIUM ACNES", "P. acnes", "pro"],
        "Klebsiella aerogenes": ["Enterobacter aerogenes"],
        "Streptococcus agalactiae": ["BETA STREPTOCOCCUS GROUP B"],
        "Streptococcus mitis/oralis": ["Streptococcus oralis / mitis"],
        "Stenotrophomonas maltophilia": ["STENOTROPHOMONAS (XANTHOMONAS) MALTOPHILIA"],
        "Enterobacter cloacae": ["ENTEROBACTER CLOACAE COMPLEX"],
        "Gram-positive non-spore-forming bacilli": ["Gram (+) nonsporeforming bacilli"],
        "Citrobacter koseri": ["cdi"],
        "Clostridium": ["cau"],
        "no growth": [
            "",
            " - ",
            "No growth after 5 days",
            "xxx",
            "NEGATIVE",
            "No growth to date",
            "NOT DETECTED",
            "Final report: no bacterial growth at 48 hrs.",
            "Kein Wachstum nach 7 Tagen",
            "음성",
        ],
        "no result": [
            "CANCELLED",
            "Specimen leaked",
            "Sample leaked in transit, please repeat",
            "TEST CANCELLED, PATIENT CREDITED.",
        ],
    }.items(),
)
def test_spellings_of_one_organism(name, spellings):
    assert [one(text).name for text in spellings] == [name] * len(spellings)


@pytest.mark.parametrize(
    "text",
    [
        "YEAST",
        "YEAST, PRESUMPTIVELY NOT C. ALBICANS",
        "NON-FERMENTER, NOT PSEUDOMONAS AERUGINOSA",
        "GRAM NEGATIVE ROD #1",
        "GRAM POSITIVE COCCUS(COCCI)",
        "ALPHA STREPTOCOCCI",
        "Staphylococcus sp.",
        "C. auris",
        "S. intermedius",
        "Staphylococcus epidermdis",
        "Klebsiela pneumoniae",
        "Pichia manshurica",
        "Candida not isolated",
        "No Candida isolated",
        "Candida negative",
        "Candida antigen negative",
        "MRSA not detected",
        "NOT Candida",
        "E. coli not confirmed",
        "Candida albicans (cancelled)",
        "No growth in 1 of 2 bottles",
        "No growth of Candida",
        "unknown",
        "Specimen",
        "+",
        "?",
        "Streptococcus mitis/pneumoniae",
        "Candida PCR",
        "Escherichia coli (Candida albicans)",
        "x" * 10_000,
    ],
    ids=lambda text: text[:30],
)
def test_vague_unknown_and_denied_names_are_not_guessed(text):
    assert one(text).kind not in ("no growth", "no result") and not one(text).resolved
    assert one(text).grew == (one(text).vague or bool(one(text).members))


def test_commensals_follow_the_nhsn_list():
    skin = [
        CONS,
        "Staphylococcus lugdunensis",
        "Corynebacterium jeikeium",
        "Priestia megaterium",
        "Schaalia odontolytica",
        "svi",
        "Kocuria kristinae",
        "Streptococcus gallolyticus",
    ]
    others = [
        "Bacillus anthracis",
        "Corynebacterium diphtheriae",
        "Staphylococcus intermedius",
        "Streptococcus suis",
        "Streptococcus pneumoniae",
        "Enterococcus sp.",
        "Candida",
    ]
    assert [text for text in skin + others if one(text).skin] == skin
    assert all(one(text).resolved for text in skin + others)


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("S. epidermidis", CONS, True),
        ("S. epidermidis", "S. hominis", False),
        ("B. cereus", "Bacillus spp.", True),
        ("Bacillus anthracis", "Bacillus spp.", False),
        ("S. salivarius", "viridans streptococci", True),
        ("Streptococcus anginosus", "viridans streptococci", True),
        ("Streptococcus mitis/oralis", "Streptococcus oralis", True),
        ("Streptococcus mitis/oralis", "Streptococcus sanguinis", False),
        ("Candida sp.", "Pichia kudriavzevii", True),
        ("S. aureus", CONS, False),
    ],
)
def test_a_species_matches_a_broader_name(a, b, same):
    assert one(a).matches(one(b)) is one(b).matches(one(a)) is same


def test_a_cell_may_hold_several_organisms():
    found = KNOWN.identify("E. coli + Candida albicans, Enterococcus faecium")
    assert [o.kind for o in found] == ["bacterium", "candida", "bacterium"]
    assert not one("E. coli; something else").resolved


def test_users_extend_the_list():
    extra = {
        "genera": {"bacterium": ["Wohlfahrtiimonas"]},
        "organisms": {
            "no growth": {"names": ["steril"]},
            "Candida albicans": {"names": ["칸디다 알비칸스"]},
            "YEAST": {"kind": "candida"},
            "Staphylococcus novus": {"within": "CoNS"},
        },
    }
    known = Organisms(extra)
    assert not one("steril", known).grew and one("칸디다 알비칸스", known).kind == "candida"
    assert one("yeast", known).resolved and one("Staphylococcus novus", known).skin
    assert one("Wohlfahrtiimonas chitiniclastica", known).kind == "bacterium"
    assert not one("yeast", Organisms()).resolved


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"Novus": {}}, "Give its kind"),
        ({"Novus": {"knd": "candida"}}, 'Did you mean "kind"'),
        ({"A": {"within": "B"}, "B": {"within": "A"}}, "cannot be within"),
    ],
)
def test_a_faulty_extension_is_refused(entries, message):
    with pytest.raises(InputError, match=message):
        Organisms({"organisms": entries})
