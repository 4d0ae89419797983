"""Model-written sentences with gaps for places and people."""

FAME_OF_KINDS = {"town": 1.0, "district": 0.08, "region": 0.4, "country": 4.0, "feature": 0.5}

WITH_PLACES = """\
{place}
{place}
{place}
{place}
{place}
{place}
{place}
{namesakes}
We went from {namesakes}.
{place} was wonderful
We loved {place} last summer
Missing {place} and its food
I like {place} in winter
See {place} at night
{place} {number}
{number} Main Street, {place}
Department of Biology, University Hospital, {place}
Flooding closed several roads in {place} on Monday.
The harvest was poor in {place} this year
Unemployment fell sharply in {place}.
Elections will be held in {place} next spring
An outbreak of measles has been reported in {place}
We spent two weeks in {place} and loved it
Just landed in {place}!
Greetings from {place}
She was born in {place} and studied law.
{person} moved to {place} after the war.
{given} is flying to {place} tomorrow
{person} of {place} won the prize.
{place} is known for its markets.
{place} has raised interest rates
{place} reports {number} new cases
{place} police arrested two men, {surname} said.
{place} - Officials met on Friday to discuss the budget.
{place}: fire destroys warehouse
Earthquake strikes {place}
Heavy snow hits {place}
Protests spread across {place}
The government of {place} denied the report.
A bus overturned near {place}, injuring {number} people.
Collected {number} km north of {place}
Found on a slope {number} miles SW of {place}.
A boat sank off the coast of {place}
The road from {place} was blocked.
The troops marched toward {place} at dawn.
Old photograph of a church, {place}
View of the harbour at {place}
Best coffee in {place}
Looking for a flat in {place}, any tips?
Exports to {place} doubled last year.
President {surname} will visit {place} in May.
The company opened an office in {place}.
Farmers in southern {place} are waiting for rain.
Our team is based in {place}.
I miss {place} so much
Weather in {place} today
{places}
{places} agreed to reopen the border.
{places} are among the worst affected
{places} have the highest rates, the report found.
Cases were confirmed in {places} last week.
Schools in {places} will close early
Relations between {places} remain tense.
The airline serves {places} daily.
We visited {places} and came home tired
The deal covers {places}.
Other members include {places}, which joined later
Both {places} voted against it.
Factories across {places} cut their output
Officials said {place} would miss its target.
Critics warn that {place} is running out of water
By then {place} had fallen.
The storm passed {place} around noon and weakened.
{place} suffered its driest year on record.
The {people} parliament meets today.
{people} troops crossed the border
A {people} court has fined the firm.
Talks with the {people} minister ended early
Stay safe everyone {tag}
{tag} roads are closed""".splitlines()

WITHOUT_PLACES = """\
{person}
{person} said the plan would fail.
{person} scored twice in the second half
{surname} won the match
{given} played well tonight
{given} and {given} are getting married
{given} called me last night
I had lunch with {given} today
Thanks, {given}!
Happy birthday {given}
Tell {given} that I will be late.
{given} is my best friend
Mr. {surname} declined to comment.
Dr {surname} will see you now
{surname} said that he was sorry.
According to {surname}, the results are wrong.
A new novel by {person}
The letter was signed by General {surname}.
We spoke to {person} about her work.
Best wishes, {person}
{person} and {person} sang together
{person} crossed the river at night.
A film starring {person} and {person}
{person} arrived late
{person} was born in 19{number}.
Interview with {person}
{surname} and {surname} ({number}) found no effect.
{persons} came to dinner
{persons} share a flat
Thanks to {persons} for their help.
He is survived by his children, {persons}.
We played cards with {persons} until late
Congratulations {persons}!
Nice to meet you
Nice work on the report.
Reading is good for you
Mobile phones are banned in class.
Split the bill and leave a tip
Bath time is at seven
Orange juice or apple juice?
Hope you feel better soon
Sale ends on Friday
Man bites dog
Page {number} is missing
Please log in or sign up
Police are looking for a white van.
March was colder than May
Best Deal Of The Year
Independence and liberty are worth it.
Summit ends without a deal
We had roast turkey on china plates.
OK, see you at the meeting
Error {number}: the file was not found
Add the butter and stir well.
Buy Now And Save""".splitlines()

# What stands before the last of several names.
LAST_JOINS = [" and "] * 8 + [", and ", " or ", " & ", " nor "]

SMALL_PLACES = ["{}"] * 8 + [
    "{} Creek",
    "{} Station",
    "{} Park",
    "{} Hill",
    "{} Mills",
    "Lake {}",
    "{} Church",
    "Camp {}",
]
HASHTAGS = ["{}", "{}", "{}Floods", "{}Strong", "PrayFor{}", "Visit{}", "{}Weather", "{}News"]

# How each language says "in X", "to X" or "from X". With {-} the name first loses a last vowel.
IN_LANGUAGES = {
    "ar": "في {}|إلى {}|من {}",
    "bg": "в {}|от {}",
    "bn": "{}য়|{} থেকে",
    "ca": "a {}|de {}",
    "cs": "v {-}e|do {-}y|v {}u",
    "da": "i {}|fra {}",
    "de": "in {}|nach {}|aus {}|bei {}",
    "el": "στην {}|στο {}",
    "en": "in {}|to {}|from {}|near {}|of {}",
    "es": "en {}|de {}|a {}",
    "fa": "در {}|از {}",
    "fi": "{}ssa|{}n",
    "fil": "sa {}",
    "fr": "à {}|en {}|de {}|au {}",
    "he": "ליד {}|אל {}",
    "hi": "{} में|{} से",
    "hu": "{}ban|{}en",
    "id": "di {}|ke {}|dari {}",
    "is": "í {}",
    "it": "a {}|in {}|di {}",
    "ja": "{}に|{}で|{}の",
    "ko": "{}에서|{}에|{}의",
    "lt": "{-}oje",
    "lv": "{}",
    "mk": "во {}",
    "ms": "di {}|ke {}",
    "nb": "i {}|til {}",
    "nl": "in {}|naar {}",
    "pl": "w {-}ie|do {-}y",
    "pt": "em {}|no {}|de {}",
    "ro": "în {}|la {}",
    "ru": "в {-}е|из {-}ы|в {}",
    "sh": "u {-}u|iz {-}a",
    "sk": "v {-}e",
    "sl": "v {-}u",
    "sv": "i {}|från {}",
    "ta": "{}யில்",
    "tr": "{}'da|{}'ya",
    "uk": "у {-}і|до {-}а",
    "ur": "{} میں",
    "vi": "ở {}|tại {}",
    "zh": "在{}|去{}|{}的",
}
