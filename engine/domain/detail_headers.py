"""How people and hospital systems head each of a sample's details. Headers come here as vocabulary words."""

import re
from functools import lru_cache

from engine.files.sheet import vocabulary

# In each meaning, the earlier spelling is the likelier to be the real one.
COLUMNS = vocabulary(
    {
        "sample": "sampleid sample samplename samples specimenid accession accessionno accessionnumber labid barcode "
        "samplecode samplebarcode sampleidentifier specimenbarcode accessionid labno labnumber laboratorynumber "
        "specimenno specimennumber sampleno samplenumber probenid "
        "tubeid tubebarcode specid specno spec acc accno accn",
        "patient": "patientid mrn patientmrn medicalrecordnumber medicalrecordno medrecno hospitalno hospitalnumber "
        "hospitalid hospno patientno patientnumber patientidentifier patientcode ptid recordno recordnumber chartno "
        "medicalrecord mr mrno unitno unitnumber chartnumber urn subjectid participantid donorid nhsno "
        "nhsnumber patientennummer "
        "patient subject participant donor",
        "name": "patientname name fullname patientfullname ptname",
        "first name": "firstname forename forenames givenname givennames patientfirstname patientforename vorname",
        "last name": "lastname surname familyname patientlastname patientsurname nachname",
        "sex": "sex gender mf geschlecht sexe sexo sesso 성별 性别",
        "age": "age alter edad âge 나이 年龄",
        "age and sex": "agesex sexage ageandsex agegender",
        "born": "born birthday geburtsdatum datedenaissance fechadenacimiento 생년월일",
        "collected": "collected entnahmedatum",
        "stage": "stage tstage",
        "grade": "grade",
        "specimen": "specimentype specimen sampletype spectype specsource material",
        "diagnosis": "finaldiagnosis biopsyresult diagnosis class dx",
        "set": "set split",
        "requester": "requester requestor requestedby orderedby referredby referrer clinician physician "
        "consultant doctor",
        "comment": "comment comments note notes remark remarks clinicaldetails clinicalnotes",
    }
)
_WHOSE = "(patients?|pt|host|subject|donor)?"
_DATE_FORM = r"(time|andtime|datetime)?((d+m+|m+d+)y+|y+m+d+|t+m+j+)?(hhmm(ss)?)?"
_PATTERNS = {
    "sex": rf"{_WHOSE}(biological|legal|birth|admin(istrative)?|stated|recorded)?(sex|gender){{1,2}}"
    r"(mf[uox]?|fm|malefemale|(assigned)?atbirth|code)?",
    "age": rf"{_WHOSE}age((in)?(years|yrs?|y)|at[a-z]+)?",
    "born": rf"{_WHOSE}(dateofbirth|birthdate|birthdt|dob){_DATE_FORM}",
    "collected": r"((sample|specimen|urine)?(collection|collect|collected|coll|sampling|taken|drawn?)(date|on|at|dt)|"
    r"(sample|specimen)(date|collected)|collected|"
    rf"date(time)?(of)?(sample|specimen)?(collected|collection|sampled|sampling|taken|sample)){_DATE_FORM}",
    "specimen": r"(specimen|sample)(source|material|matrix|kind|type|origin|desc(ription)?)+|"
    r"(typeof|kindof)(specimen|sample)",
    "patient": r"(pat|patient|pt)?mrn(id|no|number)?",
    "requester": r"(requesting|ordering|referring)(clinician|physician|provider|doctor|dr|consultant|gp)(name)?",
}


@lru_cache(maxsize=4096)
def common_meaning(header_word: str) -> str | None:
    fitting = (meaning for meaning, pattern in _PATTERNS.items() if re.fullmatch(pattern, header_word))
    return COLUMNS.get(header_word) or next(fitting, None)


def rank(header_word: str) -> int:
    """Of several columns with one meaning, the lowest is preferred."""
    if "gender" in header_word and "sex" not in header_word:
        return len(COLUMNS) + 1  # the tests' populations go by sex
    if header_word.startswith("ageat") and not re.search("collect|sampl", header_word):
        return len(COLUMNS) + 1
    if header_word not in COLUMNS and common_meaning(header_word) == "patient":
        return list(COLUMNS).index("mrn")
    return list(COLUMNS).index(header_word) if header_word in COLUMNS else len(COLUMNS)


def date_order_in(header_word: str) -> str:
    """As in "Date of Birth (DD/MM/YYYY)"; empty if the header does not say."""
    return "day" if re.search("dm+y|tm+j", header_word) else "month" if re.search("md+y", header_word) else ""
