"""Quinlan's fourteen days, on which textbooks work out their trees."""

WEATHER = {
    "outlook": [{"s": "sunny", "o": "overcast", "r": "rainy"}[day] for day in "ssorrrossrsoor"],
    "temperature": [{"h": "hot", "m": "mild", "c": "cool"}[day] for day in "hhhmcccmcmmmhm"],
    "humidity": [{"h": "high", "n": "normal"}[day] for day in "hhhhnnnhnnnhnh"],
    "windy": [day == "t" for day in "ftfffttfffttft"],
    "y": [{"y": "yes", "n": "no"}[day] for day in "nnyyynynyyyyyn"],
}
NUMERIC_WEATHER = WEATHER | {
    "temperature": [85, 80, 83, 70, 68, 65, 64, 72, 69, 75, 75, 72, 81, 71],
    "humidity": [85, 90, 86, 96, 80, 70, 65, 95, 70, 80, 70, 90, 75, 91],
}
