"""What the name of a column says of its cells: that they are IDs, codes or quantities."""

import re

_PERSON = (
    "patient|patientin|subject|subj|participant|proband|probandin|person|individual|volunteer"
    "|respondent|donor|customer|client|user|student|employee"
)
_SUBJECT = f"{_PERSON}|animal|mouse|rat|sample|specimen"
_TAG = "id|ids|identifier|uid|uuid|guid|mrn|ssn|accession|barcode"
_NUMBER = "no|nr|num|number"
# These match a name as `words_of` gives it.
ID = re.compile(
    rf"({_TAG})( ({_NUMBER}|id))?|(.* )?({_SUBJECT}|pat|pt|case|record|row) ?({_TAG}|no|nr)"
    r"|usubjid|unnamed 0( \d+)?"
)
SUBJECTS = re.compile(
    rf"({_SUBJECT})( ?({_NUMBER}|name|code))?|((first|last|full|given|family|sur|vor|nach) ?)?name"
    rf"|e ?mail|initials|(?=.*\bname\b).*\b({_PERSON}|pat|pt)\b.*"
)
# People who are not the rows' subjects. Their column is an ID if it holds their full names.
PEOPLE = re.compile(
    r"(.* )?(owner|child|mother|father|operator|technician|physician|doctor|nurse|surgeon)( name)?"
)
FULL_NAME = re.compile(r"[^\W\d]{2,}[.,]?( [^\W\d]\.)*([ '-][^\W\d]{2,})+")
SUBJECT_ID = re.compile(rf"({_SUBJECT}) ?id")
_SUBJECT_COLUMN = re.compile(rf"({_SUBJECT})( ?({_TAG}|{_NUMBER}|name|code))?")
CODE = re.compile(rf"(.+ ({_TAG})( ({_NUMBER}))?)|id [^\d]+")
COUNTER = re.compile(rf"|{_NUMBER}|index|idx|key|level 0|(row|case|record|serial)( ({_NUMBER}))?")
# As they are written. These may be nitric oxide and a score, so only their values make them IDs.
ALSO_MEASURED = {"NO", "Index"}
QUANTITY = re.compile(
    r"\b(age|yr|(year|month|week|day|hour|minute|second|cycle|dose|score|level)s?"
    r"|time\w*|date|duration|dosage|conc|concentration|dilution|amount|temp|temperature|pressure"
    r"|weight|mass|height|length|width|depth|distance|altitude|elevation|size|area|volume|speed"
    r"|angle|frequency|wavelength|voltage|load|price|cost|income|salary|percent|pct"
    r"|[kmunµμ]?g|[kcmn]m|[mu]l|ppm|k?hz|min|sec|ms)\b"
)
# Text under these names is of kinds, however seldom each occurs, or is written freely.
KIND = re.compile(
    r"\b(variety|cultivar|species|genus|strain|breed|genotype|type|category|brand|product|model"
    r"|occupation|diagnosis|town|city|county|country|region|district|zip|postcode)\b"
)
REMARKS = re.compile(r"\b(note|remark|comment|memo|bemerkung|kommentar|notiz)(s|e|en)?\b")
# A unit or a symbol, in a name as it is written. "X" is what R calls its row numbers.
UNIT = re.compile(r"^[tTx]$|\w\s*[(\[](?!(?i:no|nr|num|number|id|#)\W*$)[^\d]+[)\]]\s*$|[%°]")


def words_of(name: str) -> str:
    """The words of a name, so that "PatientID" and "patient_id" are alike."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).casefold()


def names_subjects(name: str) -> bool:
    """Whether a column of this name tells which patient, animal or specimen a row is from."""
    return bool(_SUBJECT_COLUMN.fullmatch(words := words_of(name))) and not words.startswith("user")
