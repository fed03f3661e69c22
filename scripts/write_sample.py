"""Print the sample corpus. A language model wrote these frames and topics."""

import random

# Each kind of topic has question frames, with the two wordings of a frame on one line.
KINDS = {
    "skills": (
        """
        How can I learn {}? | What is the best way to learn {}?
        Is it hard to learn {}? | How difficult is {} to learn?
        How long does it take to learn {}? | How much time do I need to pick up {}?
        What are some good books on {}? | Which books should I read about {}?
        Why should I study {}? | What are the benefits of studying {}?
        Can I teach myself {}? | Is it possible to learn {} without a teacher?
        How do I get better at {}? | How can I improve my {}?
        Where can I find a course in {}? | Who offers classes in {}?
        Am I too old to start {}? | Is it too late for me to take up {}?
        Can I earn a living from {}? | Is there money to be made in {}?
        What should a beginner know about {}? | What are the basics of {}?
        How often should I practise {}? | How much practice does {} need?
        """,
        """
        chess, Python, Spanish, Japanese, German, drawing, pottery, knitting, photography, algebra,
        statistics, baking, gardening, carpentry, typing, swimming, juggling, sailing, calligraphy,
        accounting, geometry, sewing, welding, singing, public speaking, sign language, web design,
        rock climbing, music theory, creative writing, video editing, machine learning, first aid,
        bird watching, table tennis, ice skating, Italian cooking, map reading, yoga, archery
        """,
    ),
    "places": (
        """
        When should I visit {}? | What is the best time of year to go to {}?
        Is {} expensive? | Does it cost a lot to stay in {}?
        What should I see in {}? | What are the main sights of {}?
        Is {} safe for tourists? | Can visitors feel safe in {}?
        How do I get to {}? | What is the easiest way to reach {}?
        Where should I eat in {}? | Which restaurants in {} are worth a visit?
        What is it like to live in {}? | How is daily life in {}?
        How do I find a job in {}? | How can I get work in {}?
        How many days do I need in {}? | How long should I stay in {}?
        Do I need a car in {}? | Can I get around {} without driving?
        What is {} known for? | Why is {} famous?
        Does it rain a lot in {}? | How wet is the weather in {}?
        """,
        """
        Lisbon, Oslo, Kyoto, Nairobi, Lima, Zürich, São Paulo, Toronto, Cairo, Hanoi, Dublin,
        Kraków, Mumbai, Seoul, Vienna, Sydney, Istanbul, Athens, Havana, Helsinki, Bogotá, Prague,
        Cape Town, New York, Mexico City, Buenos Aires, Hong Kong, Iceland, Portugal, Morocco,
        Chile, Nepal, Kenya, Vietnam, Scotland, New Zealand, Costa Rica, Sicily, Alaska, Tasmania
        """,
    ),
    "things": (
        """
        How do I fix my {}? | What can I do to repair my {}?
        Which {} should I buy? | What is the best {} to get?
        How do I clean my {}? | What is the right way to wash my {}?
        How much does a new {} cost? | What is the price of a new {}?
        Where can I sell my old {}? | Who would buy my used {}?
        How long will my {} last? | What is the lifespan of my {}?
        Why is my {} so noisy? | What makes my {} so loud?
        Can I return my {}? | Is it possible to get a refund for my {}?
        How do I recycle my {}? | Where do I dispose of my {}?
        Is a second-hand {} worth it? | Should I buy a used {}?
        Do I need insurance for my {}? | Should I insure my {}?
        How do I pack my {} for a move? | What is a safe way to transport my {}?
        """,
        """
        laptop, bicycle, printer, kettle, toaster, camera, phone, fridge, blender, keyboard, guitar,
        scooter, heater, fan, drill, monitor, radio, piano, oven, projector, dishwasher, freezer,
        router, treadmill, microwave, speaker, turntable, motorbike, washing machine, lawn mower,
        coffee grinder, vacuum cleaner, hair dryer, sewing machine, game console, air conditioner,
        rice cooker, wall clock, office chair, water pump
        """,
    ),
}


def main() -> None:
    rows = [
        "\t".join(side.strip().format(topic.strip()) for side in frame.split("|"))
        for frames, topics in KINDS.values()
        for frame in frames.strip().splitlines()
        for topic in topics.split(",")
    ]
    random.Random(1).shuffle(rows)
    print("source\ttarget", *rows, sep="\n")


if __name__ == "__main__":
    main()
