# Names that the sources lack. Model-written, from general knowledge.
# A key is a country's ISO code, alone or with any name of one of its regions or districts.
main:
  NL: Netherlands
  PS: Palestine
  ES Andalucía: Andalusia
  ES Aragón: Aragon
  ES Canarias: Canary Islands
  ES Castilla y León: Castile and León
  ES Catalunya: Catalonia
  ES País Vasco: Basque Country
  ES Comunidad Valenciana: Valencian Community
  FR Bretagne: Brittany
  FR Corse: Corsica
  FR Normandie: Normandy
  IT Lombardia: Lombardy
  IT Piemonte: Piedmont
  IT Puglia: Apulia
  IT Sardegna: Sardinia
  IT Sicilia: Sicily
  IT Toscana: Tuscany
  RU Moscow Oblast: Moscow Oblast
  RU Moskva: Moscow
  RU Sankt-Peterburg: Saint Petersburg
alternate:
  AE: the Emirates
  BA: Bosnia, Bosnia-Herzegovina, Bosnia and Hercegovina
  BF: Upper Volta, Burkina
  BJ: Dahomey
  BW: Bechuanaland
  BY: Byelorussia, Belorussia
  BZ: British Honduras
  CD: Congo, Zaire, Congo-Kinshasa, Belgian Congo, Democratic Republic of Congo
  CG: Congo, Congo-Brazzaville, Republic of Congo
  CI: Ivory Coast, Cote d'Ivoire
  CN: Mainland China
  CV: Cape Verde
  CZ: Czech Republic
  DE: West Germany
  ET: Abyssinia
  FK: Falklands, Malvinas
  FM: Micronesia
  FO: Faroes, Faeroe Islands
  GB: Britain, Great Britain
  GM: The Gambia
  GY: British Guiana
  IE: Eire, Republic of Ireland, Irish Republic
  IR: Persia
  KH: Kampuchea
  KN: St Kitts, Saint Kitts, St Kitts and Nevis
  KP: North Korea, Korea, N. Korea
  KR: South Korea, Korea, S. Korea
  LC: St Lucia
  LK: Ceylon
  MK: Macedonia
  MM: Burma
  MO: Macau
  MW: Nyasaland
  NL: Holland, The Netherlands
  PS: Palestinian Territories, Occupied Palestinian Territories
  RU: Russian Federation
  SA: Saudi
  SZ: Swaziland
  TH: Siam
  TL: East Timor, Timor-Leste
  TR: Turkey, Türkiye
  TT: Trinidad
  TW: Formosa, Republic of China
  TZ: Tanganyika
  US: America, United States of America, the States
  VA: Vatican, Vatican City, Holy See
  VC: St Vincent, St Vincent and the Grenadines
  VI: Virgin Islands, US Virgin Islands
  VN: Viet Nam
  ZM: Northern Rhodesia
  CA Newfoundland and Labrador: Newfoundland
  GB Northern Ireland: Ulster, N. Ireland
  IN Odisha: Orissa
  IN Uttarakhand: Uttaranchal
  PK Khyber Pakhtunkhwa: North-West Frontier Province
  US District of Columbia: District of Columbia
  US Washington: Washington State
  US New York: New York State
abbreviation:
  AE: UAE, U.A.E.
  CD: DRC, RDC
  CF: CAR
  CN: PRC
  GB: UK, U.K.
  HK: HK
  KP: DPRK
  NZ: NZ, N.Z.
  PG: PNG
  SA: KSA
  US: US, U.S., USA, U.S.A., EEUU, EE.UU., EE. UU., EUA, США
  ZA: RSA, SA
  AU New South Wales: NSW, N.S.W.
  AU Queensland: Qld
  AU Victoria: Vic
  AU Tasmania: Tas
  CA Alberta: Alta.
  CA British Columbia: B.C.
  CA Manitoba: Man.
  CA New Brunswick: N.B.
  CA Newfoundland and Labrador: Nfld., N.L.
  CA Northwest Territories: N.W.T., NWT
  CA Nova Scotia: N.S.
  CA Ontario: Ont.
  CA Prince Edward Island: P.E.I., PEI
  CA Quebec: Que.
  CA Saskatchewan: Sask.
  DE Nordrhein-Westfalen: NRW
  IN Jammu and Kashmir: J&K
  IN Uttar Pradesh: U.P.
  PK Azad Kashmir: AJK
  PK Khyber Pakhtunkhwa: KPK, KP, NWFP
  ZA KwaZulu-Natal: KZN
  US Alabama: Ala.
  US Arizona: Ariz.
  US Arkansas: Ark.
  US California: Calif., Cal., Cali
  US Colorado: Colo.
  US Connecticut: Conn.
  US Delaware: Del.
  US District of Columbia: D.C.
  US Florida: Fla.
  US Georgia: Ga.
  US Illinois: Ill., Ills.
  US Indiana: Ind.
  US Kansas: Kan., Kans.
  US Kentucky: Ky.
  US Louisiana: La.
  US Maryland: Md.
  US Massachusetts: Mass.
  US Michigan: Mich.
  US Minnesota: Minn.
  US Mississippi: Miss.
  US Missouri: Mo.
  US Montana: Mont.
  US Nebraska: Neb., Nebr.
  US Nevada: Nev.
  US New Hampshire: N.H.
  US New Jersey: N.J.
  US New Mexico: N.M., N. Mex.
  US New York: N.Y.
  US North Carolina: N.C.
  US North Dakota: N.D., N. Dak.
  US Oklahoma: Okla.
  US Oregon: Ore., Oreg.
  US Pennsylvania: Pa., Penn., Penna.
  US Rhode Island: R.I.
  US South Carolina: S.C.
  US South Dakota: S.D., S. Dak.
  US Tennessee: Tenn.
  US Texas: Tex.
  US Vermont: Vt.
  US Virginia: Va.
  US Washington: Wash.
  US West Virginia: W.Va., W. Va.
  US Wisconsin: Wis., Wisc.
  US Wyoming: Wyo.
demonym:
  PS: Palestinian
  DJ: Djiboutian
  CZ: Czech, Czechs
  ME: Montenegrin, Montenegrins
  SS: South Sudanese
  MK: Macedonian
  TL: Timorese, East Timorese
  NP: Nepali, Nepalese
  AZ: Azeri, Azerbaijani
  BY: Belarusian
  CI: Ivorian
  BS: Bahamian
  GM: Gambian
  AD: Andorran
  MC: Monegasque
  TW: Taiwanese
  PR: Puerto Rican
  CG: Congolese
  SZ: Swazi
  CV: Cape Verdean
  GE Abkhazia: Abkhaz, Abkhazian
  BE Flanders: Flemish
  UA Crimea: Crimean
  ET Tigray: Tigrayan
  AE: Emirati
  AR: Argentine, Argentinian
  BA: Bosnian
  BW: Botswanan
  CD: Congolese
  DK: Danish, Dane, Danes
  ES: Spanish, Spaniard
  FI: Finnish, Finn, Finns
  FR: French, Frenchman, Frenchmen, Frenchwoman
  GB: British, Briton, Britons, Brits
  HK: Hongkonger, Hong Konger
  IE: Irish, Irishman
  IR: Iranian, Persian
  KP: North Korean
  KR: South Korean, Korean
  KZ: Kazakh, Kazakhs
  KG: Kyrgyz
  LA: Lao, Laotian
  MM: Burmese
  NL: Dutch, Dutchman
  NZ: New Zealander
  PH: Filipino, Filipina, Philippine
  PL: Polish, Poles
  RS: Serbian, Serb, Serbs
  HR: Croatian, Croat, Croats
  SA: Saudi, Saudi Arabian
  SE: Swedish, Swede, Swedes
  SI: Slovenian
  SK: Slovak, Slovakian
  SO: Somali, Somalian
  TJ: Tajik
  TR: Turkish, Turk
  UZ: Uzbek
  XK: Kosovar, Kosovan
  AU: Australian, Aussie
  AU Queensland: Queenslander
  AU Tasmania: Tasmanian
  CA Alberta: Albertan
  CA British Columbia: British Columbian
  CA Manitoba: Manitoban
  CA Nova Scotia: Nova Scotian
  CA Ontario: Ontarian
  CA Quebec: Quebecer, Québécois
  CN Tibet: Tibetan
  DE Bayern: Bavarian
  ES Andalucía: Andalusian
  ES Catalunya: Catalan, Catalonian
  ES Galicia: Galician
  FR Bretagne: Breton
  FR Corse: Corsican
  GB England: English, Englishman
  GB Northern Ireland: Northern Irish
  GB Scotland: Scottish, Scots, Scotsman
  GB Wales: Welsh, Welshman
  GB Cornwall: Cornish
  ID Bali: Balinese
  IN Gujarat: Gujarati
  IN Jammu and Kashmir: Kashmiri
  IN Kerala: Keralite
  IT Sardegna: Sardinian
  IT Sicilia: Sicilian
  IT Toscana: Tuscan
  RU Chechnya: Chechen, Chechens
  US Alabama: Alabamian
  US Alaska: Alaskan
  US Arizona: Arizonan
  US Arkansas: Arkansan
  US California: Californian
  US Colorado: Coloradan
  US Florida: Floridian
  US Georgia: Georgian
  US Hawaii: Hawaiian
  US Idaho: Idahoan
  US Illinois: Illinoisan
  US Indiana: Hoosier
  US Iowa: Iowan
  US Kansas: Kansan
  US Kentucky: Kentuckian
  US Louisiana: Louisianan
  US Maine: Mainer
  US Maryland: Marylander
  US Michigan: Michigander
  US Minnesota: Minnesotan
  US Mississippi: Mississippian
  US Missouri: Missourian
  US Montana: Montanan
  US Nebraska: Nebraskan
  US Nevada: Nevadan
  US New Mexico: New Mexican
  US New York: New Yorker
  US North Carolina: North Carolinian
  US North Dakota: North Dakotan
  US Ohio: Ohioan
  US Oklahoma: Oklahoman
  US Oregon: Oregonian
  US Pennsylvania: Pennsylvanian
  US South Carolina: South Carolinian
  US South Dakota: South Dakotan
  US Tennessee: Tennessean
  US Texas: Texan
  US Utah: Utahn
  US Vermont: Vermonter
  US Virginia: Virginian
  US West Virginia: West Virginian
  US Wisconsin: Wisconsinite
# What the sources give, but people do not mean by it.
not_names:
  GB: England
  UM: American, Americans
  MP: American, Americans
  TF: French
  BQ: Dutch
  SX: Dutch
  RE: French
  YT: French
  MQ: French
  PM: French
  SJ: Norwegian, Norwegians
  IO: Indian, Indians
  HK: Chinese
  MO: Chinese
  US District of Columbia: Washington
# Where the points in wide use are far from the one that the outline and the World Factbook give.
points:
  AQ: -82, 0
  AU: -25.3, 134.3
  CD: -3, 23.6
  IN: 21.5, 78.5
  JP: 36, 138.8
  LY: 27.3, 17
  ML: 17.5, -3
  NE: 17, 8.5
  PH: 13.4, 122
  US: 39.8, -98.6
  US Hawaii: 20.85, -156.6
town_abbreviations:
  New York City, US: NYC, N.Y.C.
  Los Angeles, US: LA, L.A.
  San Francisco, US: SF, S.F., San Fran
  Washington, US: Washington DC, Washington D.C.
  Philadelphia, US: Philly
  New Orleans, US: NOLA
  Oklahoma City, US: OKC
  Atlanta, US: ATL
  Salt Lake City, US: SLC
  Mexico City, MX: CDMX
  Kuala Lumpur, MY: KL
  Ho Chi Minh City, VN: HCMC
  Johannesburg, ZA: Joburg, Jozi, JHB
  Buenos Aires, AR: CABA, Bs. As.
  Belo Horizonte, BR: BH
  Saint Petersburg, RU: СПб, SPb
