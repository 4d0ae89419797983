# Places that the sources lack, by feature type. Model-written, from general knowledge: the points are approximate.
# A line is latitude, longitude, radius in km and names. `+` marks a demonym, and `#` a UN M49 code to translate.
continent:
  - 7 21 3000 Africa, +African
  - 30 89 3000 Asia, +Asian
  - 49 9 2000 Europe, +European
  - 46 -100 3000 North America, +North American
  - -15 -58 2500 South America, +South American
world region:
  - 29 42 1500 Middle East, Mideast, Near East, Moyen-Orient, Oriente Medio, Oriente Médio, Naher Osten, Ближний Восток, الشرق الأوسط, 中东, 中東, +Middle Eastern
  - 11 -2 1400 West Africa,#011, +West African
  - 1 37 1100 East Africa,#014, +East African
  - 28 13 1800 North Africa,#015, +North African
  - 2 20 1100 Central Africa,#017
  - -24 25 1100 Southern Africa,#018
  - 0 22 3000 Sub-Saharan Africa,#202
  - 8.5 45 700 Horn of Africa
  - 32 2 1000 Maghreb
  - 13.5 -86 700 Central America,#013, +Central American
  - -8 -65 3500 Latin America,#419, +Latin American
  - 15 -85 5000 Americas,#019
  - 17.5 -72 1200 Caribbean,#029, West Indies, +West Indian
  - 35 115 1800 East Asia,#030, Far East, +East Asian
  - 23 79 1500 South Asia,#034, Indian subcontinent, +South Asian
  - 8 108 1900 Southeast Asia,#035, South-East Asia, SE Asia, +Southeast Asian
  - 43 66 1200 Central Asia,#143, +Central Asian
  - 31 43 1400 Western Asia,#145, West Asia
  - 41.5 12 1300 Southern Europe,#039
  - 51 28 1100 Eastern Europe,#151, +Eastern European
  - 60 14 1100 Northern Europe,#154
  - 48.5 4 900 Western Europe,#155, +Western European
  - 49.5 16 600 Central Europe
  - 50 9 1400 European Union,#EU, EU, E.U.
  - 62 14 750 Scandinavia, Nordic countries, +Scandinavian, +Nordic
  - 42.5 22 450 Balkans, +Balkan
  - 57 25 300 Baltic states, Baltics
  - 33.5 36.5 350 Levant
  - 25 50.5 700 Gulf states
  - -28 145 2500 Australasia,#053
  - 85 0 2000 Arctic
historical:
  - 57 60 3000 Soviet Union, USSR, U.S.S.R., СССР, +Soviet, +Soviets
  - 44 19 350 Yugoslavia, +Yugoslav
  - 49.4 17 300 Czechoslovakia
  - 52.2 12.5 200 East Germany, GDR, DDR, German Democratic Republic
  - 52.8 16 450 Prussia, Preußen, +Prussian
  - 39 33 1300 Ottoman Empire
  - 47.5 18 500 Austria-Hungary
