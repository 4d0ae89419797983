"""The words around a name that tell what it is: prepositions, titles, "county", "river", compass points and units."""

from enum import IntEnum


class Cue(IntEnum):
    NONE = 0
    IN = 1
    TOWARDS = 2
    NEAR = 3
    OFFSHORE = 4
    OF = 5
    ARTICLE = 6
    AND = 7
    DIRECTION = 8
    UNIT = 9
    TITLE = 10
    SPEECH = 11
    DATE = 12
    ORGANISATION = 13
    STREET = 14
    # From here on, a cue says what sort of place the name beside it is.
    TOWN = 15
    DISTRICT = 16
    REGION = 17
    WATER = 18
    LAND = 19
    SITE = 20


ENGLISH = {
    Cue.IN: "in at across throughout within inside",
    Cue.TOWARDS: "to from into towards toward via through between for",
    Cue.NEAR: "near nr nearby outside around outskirts vicinity beyond opposite",
    Cue.OFFSHORE: "off offshore coast coasts waters",
    Cue.OF: "of",
    Cue.ARTICLE: "the a an my his her our your their this",
    Cue.AND: "and or nor",
    Cue.TITLE: """mr mrs ms miss dr sir lady lord prof professor rev reverend father pastor bishop president senator sen
        rep gov governor mayor judge justice minister secretary chief sheriff officer detective coach king queen prince
        princess gen general col colonel maj major capt captain lt lieut lieutenant sgt sergeant private corporal
        admiral commodore commander uncle aunt spokesman spokeswoman director attorney hurricane cyclone typhoon uss
        hms steamer dear""",
    Cue.SPEECH: "said says told asked added wrote explained replied thinks who jr sr",
    Cue.DATE: """january february march april may june july august september october november december jan feb aug sept
        oct nov dec monday tuesday wednesday thursday friday saturday sunday today yesterday tonight""",
    Cue.ORGANISATION: """university college school high hospital police department council court church company inc
        corp ltd bank times post journal news herald tribune club fc united hotel museum center centre airlines airways
        infantry cavalry artillery regiment volunteers brigade division corps army institute association""",
    Cue.STREET: "street st avenue ave road rd drive boulevard blvd lane highway hwy way square pike turnpike",
    Cue.TOWN: "city town village township borough suburb hamlet municipality downtown neighborhood neighbourhood",
    Cue.DISTRICT: "county counties co parish district districts regency subdistrict tehsil taluk upazila",
    Cue.REGION: "state states province provinces region prefecture governorate territory oblast",
    Cue.WATER: "river lake creek bay gulf sea strait straits ocean sound channel canal bayou falls reservoir delta",
    Cue.LAND: """island islands isle mount mt mountain mountains hill hills valley peninsula cape point glacier volcano
        desert forest canyon ridge pass gap beach park""",
    Cue.SITE: """port harbor harbour anchorage roads terminal airport station depot bridge ferry landing junction camp
        fort dam mine bazaar area""",
}
OTHER_LANGUAGES = {
    Cue.IN: """in im en em no na a au aux dans i w we v ve u di sa tại ở la în στην στη στο στον в во у на في در ב में
        میں 在 于 に で 에서""",
    Cue.TOWARDS: "nach aus naar uit till til från fra desde hacia para vers depuis ke dari z ze из до від الى من از へ",
    Cue.NEAR: "bei nahe cerca près perto vicino presso nabij nära dekat koło около возле под قرب",
    Cue.OFFSHORE: "costa côte côtes küste large",
    Cue.OF: "de del do da du della von van ng",
    Cue.ARTICLE: "el los las un una le les une il lo o os um uma der die das ein eine het een ang",
    Cue.AND: "y et und och og dan и و",
    Cue.TITLE: "señor señora sr sra don doña monsieur madame mme herr frau signor senhor presidente président pak pan",
    Cue.SPEECH: "dijo dice disse dit sagte sagt zei сказал заявил قال",
    Cue.STREET: "calle avenida rue rua via straße jalan jl ulica улица شارع",
    Cue.TOWN: """ciudad pueblo municipio cidade ville commune città comune stadt dorf gemeinde kota desa barangay brgy
        sitio город г село مدينة قرية 市 町 村 镇""",
    Cue.DISTRICT: "distrito landkreis kreis kabupaten kab kecamatan powiat район 县 区 郡",
    Cue.REGION: """estado provincia departamento département región regione provinsi область край محافظة ولاية استان
        省 県 府 州""",
    Cue.WATER: "río lago lac bahía baie golfo golfe mar mer fleuve sungai teluk selat река озеро نهر 湖 河 川",
    Cue.LAND: "isla ilha île isola insel pulau monte mont cerro sierra gunung tanjung остров гора جزيرة جبل 島 岛 山",
    Cue.SITE: "puerto aeropuerto aéroport gare bahnhof flughafen مطار ميناء 駅 港",
}

_COMPASS = "n nne ne ene e ese se sse s ssw sw wsw w wnw nw nnw"
_WINDS = "north northeast east southeast south southwest west northwest".split()  # noqa: SIM905
BEARING_DEGREES = {
    **{point: 22.5 * number for number, point in enumerate(_COMPASS.split())},
    **{wind + ending: 45.0 * number for number, wind in enumerate(_WINDS) for ending in ("", "ern")},
    **dict.fromkeys(["norte", "nord", "nördlich"], 0.0),
    **dict.fromkeys(["leste", "östlich"], 90.0),
    **dict.fromkeys(["sur", "sul", "sud", "südlich"], 180.0),
    **dict.fromkeys(["oeste", "ouest", "ovest", "westlich"], 270.0),
}
UNIT_KM = {
    **dict.fromkeys(["km", "kms", "kilometer", "kilometers", "kilometre", "kilometres", "kilómetros", "км"], 1.0),
    **dict.fromkeys(["mi", "mile", "miles"], 1.609344),
    **dict.fromkeys(["nm", "nms", "nmi", "nautical"], 1.852),
}
