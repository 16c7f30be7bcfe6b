"""The sentences that listings are written from.

A fact is one true thing about a home, in the several ways that different writers would
put it. A topic holds facts that exclude each other, so a home takes at most one from
each.
"""

Fact = tuple[str, ...]
Topic = tuple[Fact, ...]


def _topic(*facts: str) -> Topic:
    return tuple(tuple(fact.split(" | ")) for fact in facts)


CONDITION = _topic(
    "Fully renovated in {renovated}. | It was redone from top to bottom in "
    "{renovated}. | Refurbished {renovated}.",
    "Needs updating, and priced to match. | A project for someone handy. | Dated "
    "inside, with plenty of potential.",
    "Freshly painted and ready to move into. | Just redecorated in neutral colours. | "
    "New paint in every room.",
    "Rewired and replumbed in {renovated}. | Wiring and pipes date from {renovated}. "
    "| New electrics ({renovated}).",
    "Lived in but well kept. | Tidy and carefully maintained. | In good, clean "
    "condition throughout.",
    "Redesigned by an architect in {renovated}. | Architect-designed fit-out. | A "
    "designer refit of {renovated}.",
)
KITCHEN = _topic(
    "Separate kitchen of {kitchen} m². | The kitchen is its own room, {kitchen} m². | "
    "Closed kitchen ({kitchen} sq m).",
    "Open kitchen with a breakfast bar. | The kitchen opens onto the living room over "
    "a bar. | Open-plan kitchen-bar.",
    "New kitchen with an induction hob. | The kitchen is brand new, induction hob "
    "included. | Newly fitted kitchen.",
    "Eat-in kitchen with room for six. | Six can sit down to dinner in the kitchen. | "
    "Large dining kitchen.",
    "Galley kitchen with a walk-in pantry. | A narrow kitchen, but there is a proper "
    "pantry. | Kitchen plus pantry.",
    "Solid oak kitchen with a gas range. | You cook on gas, in a kitchen of real oak. "
    "| Oak units and a gas cooker.",
    "White kitchen with granite worktops. | Granite counters and built-in appliances. "
    "| Fitted kitchen in granite.",
)
INTERIOR = _topic(
    "Original herringbone parquet. | The old herringbone floors are still there. | "
    "Herringbone wood floors.",
    "Ceilings are {ceiling} m high. | The {ceiling} m ceilings make it feel bigger. | "
    "Ceiling height {ceiling} m.",
    "Underfloor heating throughout. | The floors are heated, lovely in winter. | "
    "Heated floors in all rooms.",
    "Walk-in wardrobe. | There is a small dressing room. | A walk-in closet takes "
    "care of storage.",
    "Exposed brick in the living room. | One living-room wall is bare brick. | "
    "Loft-style brick feature wall.",
    "Air conditioning in every room. | Fully air-conditioned. | Stays cool in summer "
    "thanks to the air conditioning.",
    "Triple glazing keeps it very quiet. | New triple-glazed windows. | No street "
    "noise, thanks to triple glazing.",
    "Bay window with a reading seat. | There is a window seat in the bay. | A deep "
    "bay window lights the main room.",
    "Floor-to-ceiling bookshelves stay. | A whole wall of built-in shelves. | "
    "Built-in library wall.",
)
BATHROOM = _topic(
    "Bathroom with a window. | The bathroom has daylight. | Naturally lit bathroom.",
    "Walk-in rain shower. | The bath was swapped for a big rain shower. | Modern "
    "shower room with a rain head.",
    "Bathroom and separate WC. | The toilet is separate from the bathroom. | Separate "
    "WC.",
    "Cast-iron bathtub. | The bathroom still has its cast-iron tub. | Classic "
    "bathroom with an iron bath.",
    "Laundry nook off the bathroom. | Washer and dryer have their own cupboard. | "
    "Handy utility cupboard.",
)
OUTLOOK = _topic(
    "Windows face a quiet courtyard. | It looks onto the courtyard, so nights are "
    "quiet. | Peaceful courtyard aspect.",
    "Views over the park. | You see the park from the living room. | Open outlook "
    "across the park.",
    "South-facing and sunny all day. | The sun is in from morning to evening. | "
    "Bright southern aspect.",
    "Looks onto the canal. | You can watch boats on the canal over breakfast. | Canal "
    "views.",
    "West-facing, with fine sunsets. | The evening sun comes right in. | Western "
    "aspect with sunset views.",
    "Corner position with windows on two sides. | Light comes in from two sides. | "
    "Dual-aspect corner unit.",
    "Lime trees outside the windows. | In June the rooms smell of lime blossom. | "
    "Leafy view of old lime trees.",
    "View of the clock tower. | You can read the time off the clock tower. | "
    "Overlooks the old clock tower.",
)
FLAT_EXTRAS = _topic(
    "Glazed balcony. | The balcony is glassed in and usable all year. | Enclosed "
    "balcony.",
    "Balcony big enough for a table. | There is room to eat outside on the balcony. | "
    "Generous open balcony.",
    "Comes with a cellar. | A dry storage room in the basement is included. | Private "
    "cellar storage.",
    "Parking space in the yard. | One car can be parked in the gated yard. | "
    "Allocated off-street parking.",
    "Concierge in the lobby. | There is a concierge who takes parcels. | Staffed "
    "entrance.",
    "Shared roof terrace. | Residents have the use of the roof terrace. | Communal "
    "terrace on the roof.",
    "Locked bicycle room. | Bikes and prams have a locked room downstairs. | Secure "
    "cycle store.",
)
GARDEN = _topic(
    "The {plot} m² plot has old apple trees. | An apple orchard fills the {plot} m² "
    "garden. | Orchard plot, {plot} m².",
    "Walled garden of {plot} m². | Nobody overlooks the {plot} m² garden. | Private "
    "{plot} m² garden with walls.",
    "Lawn and a pond on {plot} m². | There is a pond in the {plot} m² garden. | "
    "Landscaped {plot} m² plot with pond.",
    "Vegetable beds and a greenhouse. | The greenhouse gives tomatoes until October. "
    "| Kitchen garden with glasshouse.",
)
HOUSE_EXTRAS = _topic(
    "Double garage. | The garage takes two cars. | Garaging for two.",
    "Sauna in the garden. | There is a wood-fired sauna out the back. | Detached "
    "sauna cabin.",
    "Solar panels and a heat pump. | Bills are low thanks to solar and a heat pump. | "
    "Heat pump, solar roof.",
    "Wood-burning stove. | A log stove heats the whole ground floor. | Cosy living "
    "room with a wood burner.",
    "Workshop with power. | The outbuilding makes a good workshop. | Separate "
    "workshop or studio.",
)
NEARBY = _topic(
    "Primary school round the corner. | Children can walk to the primary school. | "
    "Close to a good primary school.",
    "Farmers' market on Saturdays. | The Saturday market is one street away. | Steps "
    "from the weekend market.",
    "Near the university. | The campus is a short walk. | Convenient for the "
    "university.",
    "Bakery and cafés on the street. | Fresh bread and coffee are a minute away. | "
    "Lively street with cafés.",
    "Swimming pool and gym nearby. | The public pool is just up the road. | Handy for "
    "the pool and sports centre.",
    "Tram stop outside. | The tram stops almost at the door. | Excellent tram links.",
    "Close to the hospital. | The hospital is ten minutes on foot. | Well placed for "
    "hospital staff.",
    "By the riverside cycle path. | You can cycle to town along the river. | Direct "
    "access to the river path.",
)
FLAT_TOPICS = (OUTLOOK, CONDITION, KITCHEN, INTERIOR, BATHROOM, FLAT_EXTRAS, NEARBY)
HOUSE_TOPICS = (GARDEN, CONDITION, KITCHEN, INTERIOR, BATHROOM, HOUSE_EXTRAS, NEARBY)

OWNER_OPENINGS = {
    "sale": (
        "Selling our {home} on {street}.",
        "We are moving abroad, so our {home} is for sale.",
        "After {years} happy years we are selling our {home}.",
        "My {home} in {district} is for sale, {area} m².",
        "Private sale: {home}, {area} m², {level}.",
        "We have outgrown our {home} in {district}.",
    ),
    "rent": (
        "Letting my {home} on {street}.",
        "Our {home} is free from next month.",
        "Looking for a long-term tenant for a {home} in {district}.",
        "Renting out my {home} ({area} m², {level}) while I work abroad.",
    ),
}
AGENT_OPENINGS = (
    "New to the market: a {adjective} {home} in {district}.",
    "We are pleased to offer this {adjective} {home} of {area} m².",
    "A {adjective} {home} on {street}, {level}.",
    "{district}: {adjective} {home} with {area} m² of living space.",
    "Do not miss this {adjective} {home} near {station}.",
    "Set in a popular part of {district}, this {home} offers {area} m², {level}.",
)
BUILDING_LINES = (
    "The {material} building dates from {year}.",
    "Built in {year}, {material}.",
    "Well-run {material} block from {year}.",
)
HOUSE_LINES = (
    "Built in {year}.",
    "The house dates from {year}.",
    "A solid {material} build of {year}.",
)
STATION_LINES = (
    "{minutes} minutes' walk to {station} metro.",
    "{station} station is {minutes} minutes away.",
    "Metro: {station}, {minutes} min on foot.",
)
OWNER_CLOSINGS = {
    "sale": (
        "No agents, please.",
        "Viewings at weekends.",
        "Open to sensible offers.",
        "Call after 6 pm.",
        "",
    ),
    "rent": (
        "No smokers.",
        "Cats are welcome.",
        "Deposit is one month's rent.",
        "Bills not included.",
        "",
    ),
}
AGENT_CLOSINGS = {
    "sale": (
        "Chain free.",
        "Mortgage buyers welcome.",
        "Documents are ready.",
        "Early viewing advised.",
        "",
        "",
    ),
    "rent": (
        "Minimum term 12 months.",
        "References required.",
        "Available now.",
        "Deposit required.",
        "",
        "",
    ),
}
AGENCY_BOILERPLATE = (
    "Call {agency} today to arrange a viewing. We are open seven days a week.",
    "{agency} checks every title and guides you from the first visit to the keys.",
    "Marketed by {agency}. All measurements are approximate and do not form part of "
    "any contract.",
    "Ask {agency} for the floor plan and a video tour. Free valuation of your current "
    "home.",
    "{agency}: local people who know every street. Evening viewings on request.",
    "Not quite right? {agency} has dozens of similar homes on its books.",
    "Offered through {agency}. No hidden fees, and legal support is included.",
)
REPOST_OPENINGS = ("Still available.", "Back on the market.", "Relisted.", "", "")
PRICE_CUT_OPENINGS = ("Price reduced!", "New price.", "Just reduced.", "")
ADJECTIVES = (
    "bright",
    "charming",
    "well-planned",
    "comfortable",
    "stylish",
    "lovely",
    "quiet",
    "smart",
    "welcoming",
)

DEVELOPMENT_PITCHES = (
    "The car-free courtyard has a playground and mature trees.",
    "A nursery, a supermarket and cafés open on the ground floor.",
    "Every home has full-height windows and filtered ventilation.",
    "Residents share a gym, a co-working lounge and a roof garden.",
    "Underground parking has a charger at every space.",
    "Flats are handed over finished, with oak floors and a fitted kitchen.",
    "Energy class A, with district heating and solar panels.",
    "A new promenade leads straight to the water.",
    "Keyless entry, parcel lockers and a 24-hour concierge come as standard.",
    "Pay in interest-free instalments until handover.",
)
BUILDER_OPENINGS = (
    "New {home} of {area} m² at {development}, direct from the builder.",
    "{development} presents a {home} of {area} m².",
)
NEWBUILD_AGENT_OPENINGS = (
    "Brand-new {home} in the {development} scheme, {level}.",
    "Off-plan {home} at {development}, {area} m², {level}.",
    "Secure a {adjective} {home} at {development} before completion.",
)

OWNER_TITLES = (
    "{home} on {street}",
    "{home}, {area} m², from the owner",
    "{home} in {district}, no agents",
    "Our {adjective} {home} near {station}",
    "{home} {deal}, {district}",
)
AGENT_TITLES = (
    "{adjective} {home} in {district}",
    "{home}, {area} m², {level}",
    "{home} {deal} near {station}",
    "{adjective} {area} m² {home}",
    "{district}: {home} {deal}",
    "{adjective} {home} on {street}",
)
BUILDER_TITLES = ("{home}, {area} m², {development}",)
NEWBUILD_AGENT_TITLES = (
    "New {home} at {development}",
    "{development}: {home}, {area} m²",
    "New-build {home}, {district}",
)
